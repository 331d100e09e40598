# The adapters, scoreboards and benches. The RTL itself is built when a run first needs it.
file(GLOB sources CONFIGURE_DEPENDS cosim/*.cc cosim/link/*.cc cosim/router/*.cc cosim/dma/*.cc)
add_library(apevp_rtl STATIC ${sources})
target_link_libraries(apevp_rtl PUBLIC apevp_ni)

# What such a build takes is staged as it is installed.
set(staged)
function(stage source name)
  set(copy ${PROJECT_BINARY_DIR}/share/apevp/${name})
  add_custom_command(OUTPUT ${copy} COMMAND ${CMAKE_COMMAND} -E copy ${source} ${copy}
                     DEPENDS ${source} COMMENT "Staging ${name}" VERBATIM)
  cmake_path(GET name PARENT_PATH folder)
  install(FILES ${source} DESTINATION share/apevp/${folder})
  set(staged ${staged} ${copy} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE designs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.sv *.yaml)
foreach(name IN LISTS designs)
  stage(${CMAKE_CURRENT_SOURCE_DIR}/${name} rtl/${name})
endforeach()
stage(${APEVP_GENERATED_DIR}/ape_pkg.sv rtl/ape_pkg.sv)
foreach(name plugin.h model.h runtime.cc)
  stage(${CMAKE_CURRENT_SOURCE_DIR}/cosim/plugin/${name} plugin/${name})
endforeach()
# The manifest has patterns, so a file that has left the sources must leave the stage too.
file(GLOB_RECURSE leftovers ${PROJECT_BINARY_DIR}/share/apevp/*)
list(REMOVE_ITEM leftovers ${staged})
if(leftovers)
  file(REMOVE ${leftovers})
endif()
add_custom_target(rtl_sources ALL DEPENDS ${staged})
add_dependencies(rtl_sources register_map)
