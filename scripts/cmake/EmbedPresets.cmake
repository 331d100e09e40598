# Turns a folder of presets into a C++ source, so that the program needs no files to know them.
# The build runs this same file as a script whenever a preset changes.

function(apevp_embed_presets folder output)
  file(GLOB presets CONFIGURE_DEPENDS ${folder}/*.yaml)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} "-DPRESETS=${presets}" -DOUTPUT=${output}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${presets} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMENT "Embedding the presets"
    VERBATIM)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  foreach(preset IN LISTS PRESETS)
    get_filename_component(name "${preset}" NAME_WE)
    file(READ "${preset}" text)
    string(APPEND entries "      {\"${name}\", R\"preset(${text})preset\"},\n")
  endforeach()
  file(WRITE "${OUTPUT}" "// Generated from platforms/presets. Do not edit.
#include \"platforms/config/presets.h\"

const apevp::config::Presets& apevp::config::presets() {
  static const Presets kPresets{
${entries}  };
  return kPresets;
}
")
endif()
