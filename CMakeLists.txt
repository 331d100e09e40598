cmake_minimum_required(VERSION 3.25)
project(apevp VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A SystemC virtual prototype of an APEnet-style RDMA NIC")

option(APEVP_TESTS "Build the tests" OFF)
option(APEVP_WERROR "Treat warnings as errors" OFF)
option(APEVP_SANITIZE "Build with ASan and UBSan" OFF)
option(APEVP_FUZZ "Build the libFuzzer targets, which takes clang" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/scripts/cmake)
include(Toolchain)
include(Dependencies)
include(Stage)
include(RegisterMap)

add_subdirectory(models)
add_subdirectory(rtl)
add_subdirectory(sw)
add_subdirectory(platforms)
include(Package)

if(APEVP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(APEVP_TESTS OR APEVP_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
