# Stands in for vcpkg's Eigen, from the installed one.
file(COPY /usr/include/eigen3 DESTINATION "${CURRENT_PACKAGES_DIR}/include")
file(COPY /usr/share/eigen3 DESTINATION "${CURRENT_PACKAGES_DIR}/share")
file(COPY /usr/share/pkgconfig/eigen3.pc DESTINATION "${CURRENT_PACKAGES_DIR}/share/pkgconfig")
vcpkg_fixup_pkgconfig()
vcpkg_install_copyright(FILE_LIST /usr/share/common-licenses/MPL-2.0)
