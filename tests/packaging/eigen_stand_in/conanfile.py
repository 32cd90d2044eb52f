"""Stands in for ConanCenter's Eigen, with its names and layout, from the installed headers."""

from conan import ConanFile
from conan.tools.files import copy


class Eigen(ConanFile):  # type: ignore[misc]
    name = "eigen"
    version = "3.4.0"
    package_type = "header-library"

    def package(self) -> None:
        copy(self, "eigen3/*", "/usr/include", f"{self.package_folder}/include")

    def package_info(self) -> None:
        self.cpp_info.set_property("cmake_file_name", "Eigen3")
        self.cpp_info.components["eigen3"].set_property(
            "cmake_target_name", "Eigen3::Eigen"
        )
        self.cpp_info.components["eigen3"].includedirs = ["include/eigen3"]
