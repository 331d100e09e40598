# A library per layer. USES names the layers below it, and outside libraries.
function(apevp_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES")
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${name}/*.cc)
  add_library(apevp_${name} STATIC ${sources})
  add_dependencies(apevp_${name} register_map)
  target_link_libraries(apevp_${name} PUBLIC ${layer_USES})
endfunction()

apevp_layer(base USES PkgConfig::SystemC fmt::fmt Boost::headers)
target_include_directories(apevp_base PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                             $<BUILD_INTERFACE:${APEVP_GENERATED_DIR}>)
apevp_layer(packet USES apevp_base ZLIB::ZLIB)
apevp_layer(bus USES apevp_base)
apevp_layer(memory USES apevp_bus)
apevp_layer(gpu USES apevp_memory)
apevp_layer(link USES apevp_packet)
apevp_layer(router USES apevp_link)
apevp_layer(ni USES apevp_router apevp_memory)
