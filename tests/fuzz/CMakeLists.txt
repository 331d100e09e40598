# A libFuzzer target from NAME.cc. The arguments are the libraries that it needs.
# Outside the preset `fuzz` it is only compiled, so that it keeps up with the code that it tests.
function(apevp_fuzzer name)
  if(APEVP_FUZZ)
    add_executable(fuzz_${name} ${name}.cc support/sc_main.cc)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cc)
    target_compile_options(fuzz_${name} PRIVATE -O0)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR})
endfunction()

apevp_fuzzer(link_words apevp_link)
apevp_fuzzer(elf apevp_elf apevp_cpu)
# The loader's own library would bring in the whole cluster.
target_sources(fuzz_elf PRIVATE ${PROJECT_SOURCE_DIR}/platforms/rv32/image.cc)
apevp_fuzzer(gdb apevp_rsp)
