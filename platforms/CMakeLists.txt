add_subdirectory(config)

apevp_layer(elf USES apevp_config PkgConfig::LibElf)
apevp_layer(tools USES apevp_config fmt::fmt Boost::headers ${CMAKE_DL_LIBS})
apevp_layer(ranks)
target_include_directories(apevp_ranks PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(apevp_ranks PRIVATE PkgConfig::OpenMPI)
apevp_layer(cosim USES apevp_tools apevp_rtl)
apevp_layer(software USES apevp_tools)
apevp_layer(replay USES apevp_config fmt::fmt Boost::headers)
apevp_layer(validation USES apevp_tools)
apevp_layer(usage USES apevp_config apevp_link)
apevp_layer(cluster USES apevp_usage apevp_rtl apevp_monitor ape_resident)
apevp_layer(native USES apevp_cluster apevp_elf ${CMAKE_DL_LIBS})
apevp_layer(rv32 USES apevp_cluster apevp_elf)
apevp_layer(rsp USES apevp_config fmt::fmt)
apevp_layer(gdb USES apevp_rsp apevp_rv32)
apevp_layer(launch USES apevp_native apevp_gdb)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(apevp ${cli_sources})
target_link_libraries(apevp PRIVATE apevp_launch apevp_cosim apevp_software apevp_ranks
                                    Boost::program_options)
target_link_libraries(apevp PRIVATE apevp_replay apevp_validation)
target_compile_definitions(apevp PRIVATE APEVP_VERSION="${PROJECT_VERSION}")
# Native programs find the simulator through this one symbol.
target_link_options(apevp PRIVATE LINKER:--export-dynamic-symbol=ape_native_host_v1)
add_dependencies(apevp ape_programs ape_headers rtl_sources sw_sources exported_views)
install(TARGETS apevp DESTINATION bin)

# One archive for outside platforms, so that our layers are no part of the installed interface.
add_library(apevp_nic STATIC embed/nic.cc)
target_link_libraries(apevp_nic PRIVATE apevp_cluster)
foreach(part apevp_base apevp_packet apevp_bus apevp_memory apevp_gpu apevp_cpu apevp_link
        apevp_router apevp_ni apevp_config apevp_usage apevp_cluster ape_resident)
  target_sources(apevp_nic PRIVATE $<TARGET_OBJECTS:${part}>)
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(apevpConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS apevp_nic DESTINATION lib)
install(FILES embed/apevp/nic.h DESTINATION include/apevp)
install(FILES embed/apevpConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/apevpConfigVersion.cmake
        DESTINATION lib/cmake/apevp)
