"""`conan create packaging/conan` packages the checkout that holds this file."""

import re
from pathlib import Path

from conan import ConanFile
from conan.tools.cmake import CMake, cmake_layout
from conan.tools.files import copy


class Plumbline(ConanFile):  # type: ignore[misc]
    name = "plumbline"
    description = "Linear models and support vector machines, with evidence"
    license = "MIT"
    package_type = "header-library"
    settings = "os", "arch", "compiler", "build_type"
    generators = "CMakeDeps", "CMakeToolchain"

    def checkout(self) -> Path:
        return Path(self.recipe_folder).parents[1]

    def set_version(self) -> None:
        project = (self.checkout() / "CMakeLists.txt").read_text()
        (self.version,) = re.findall(r"project\(plumbline VERSION (\S+)", project)

    def export_sources(self) -> None:
        for pattern in "CMakeLists.txt", "LICENSE", "cmake/*", "include/*", "src/*":
            copy(self, pattern, self.checkout(), self.export_sources_folder)

    def requirements(self) -> None:
        self.requires("eigen/[>=3.4.0 <6]", transitive_headers=True)

    def layout(self) -> None:
        cmake_layout(self)

    def package_id(self) -> None:
        self.info.clear()

    def build(self) -> None:
        CMake(self).configure(
            {"PLUMBLINE_DEVELOP": "OFF", "CMAKE_INSTALL_MESSAGE": "NEVER"}
        )

    def package(self) -> None:
        CMake(self).install()
        copy(
            self, "LICENSE", self.source_folder, Path(self.package_folder) / "licenses"
        )

    def package_info(self) -> None:
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
        # The library's own CMake package, which adds OpenMP and plumbline::compiled.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = ["share/cmake/plumbline"]
