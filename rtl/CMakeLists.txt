# The adapters, scoreboards and benches. The RTL itself is built when a run first needs it.
file(GLOB sources CONFIGURE_DEPENDS cosim/*.cc cosim/link/*.cc cosim/router/*.cc cosim/dma/*.cc)
add_library(apevp_rtl STATIC ${sources})
target_link_libraries(apevp_rtl PUBLIC apevp_ni)

# What such a build takes is staged as it is installed.
file(GLOB_RECURSE designs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.sv *.yaml)
foreach(name IN LISTS designs)
  stage(${CMAKE_CURRENT_SOURCE_DIR}/${name} rtl/${name})
endforeach()
stage(${APEVP_GENERATED_DIR}/ape_pkg.sv rtl/ape_pkg.sv)
foreach(name plugin.h model.h runtime.cc)
  stage(${CMAKE_CURRENT_SOURCE_DIR}/cosim/plugin/${name} plugin/${name})
endforeach()
finish_stage(rtl_sources rtl plugin)
