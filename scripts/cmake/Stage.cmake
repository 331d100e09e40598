# Files that the program reads at run time are laid out under share/apevp as they are installed.

function(stage source name)
  set(copy ${PROJECT_BINARY_DIR}/share/apevp/${name})
  add_custom_command(OUTPUT ${copy} COMMAND ${CMAKE_COMMAND} -E copy ${source} ${copy}
                     DEPENDS ${source} COMMENT "Staging ${name}" VERBATIM)
  cmake_path(GET name PARENT_PATH folder)
  install(FILES ${source} DESTINATION share/apevp/${folder})
  set(staged ${staged} ${copy} PARENT_SCOPE)
endfunction()

# Makes a target of what this directory has staged. The folders that follow are searched by
# pattern, so a file that has left the sources must leave them too.
function(finish_stage target)
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE leftovers ${PROJECT_BINARY_DIR}/share/apevp/${folder}/*)
    list(REMOVE_ITEM leftovers ${staged})
    if(leftovers)
      file(REMOVE ${leftovers})
    endif()
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${staged})
  add_dependencies(${target} register_map)
endfunction()
