# find_package(apevp) gives the target apevp::nic.
include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)
find_dependency(fmt)
find_dependency(yaml-cpp)
find_dependency(ZLIB)
pkg_check_modules(ApevpSystemC REQUIRED QUIET IMPORTED_TARGET systemc)

# An older standard is raised by the target itself. A newer one would end in an obscure link error.
if(CMAKE_CXX_STANDARD GREATER 17 AND NOT CMAKE_CXX_STANDARD EQUAL 98)
  set(apevp_FOUND FALSE)
  set(apevp_NOT_FOUND_MESSAGE "CMAKE_CXX_STANDARD is ${CMAKE_CXX_STANDARD}, but SystemC and apevp \
link only against C++17.")
  return()
endif()

if(NOT TARGET apevp::nic)
  get_filename_component(apevp_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(apevp::nic STATIC IMPORTED)
  set_target_properties(apevp::nic PROPERTIES
    IMPORTED_LOCATION "${apevp_prefix}/lib/libapevp_nic.a"
    IMPORTED_LINK_INTERFACE_LANGUAGES CXX
    INTERFACE_INCLUDE_DIRECTORIES "${apevp_prefix}/include"
    INTERFACE_COMPILE_FEATURES cxx_std_17
    INTERFACE_LINK_LIBRARIES
      "PkgConfig::ApevpSystemC;$<LINK_ONLY:fmt::fmt>;$<LINK_ONLY:yaml-cpp>;$<LINK_ONLY:ZLIB::ZLIB>")
  unset(apevp_prefix)
endif()
