# Generates every view of the register description into APEVP_GENERATED_DIR.

set(APEVP_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
set(description ${PROJECT_SOURCE_DIR}/sw/registers/apenet.yaml)
set(views ape/status.h ape/registers.h register_map.h ape_pkg.sv registers.md)
list(TRANSFORM views PREPEND ${APEVP_GENERATED_DIR}/)
file(GLOB generator CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/scripts/regmap/*.py)

add_custom_command(
  OUTPUT ${views}
  COMMAND ${APEVP_PYTHON} -B -m regmap ${description} ${APEVP_GENERATED_DIR}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/scripts
  DEPENDS ${description} ${generator}
  COMMENT "Generating the register map"
  VERBATIM)
add_custom_target(register_map DEPENDS ${views})

# The manual is also kept in the tree, to be read without building. A test holds it current.
add_custom_target(manual
  COMMAND ${CMAKE_COMMAND} -E copy ${APEVP_GENERATED_DIR}/registers.md
          ${PROJECT_SOURCE_DIR}/docs/reference/registers.md
  VERBATIM)
add_dependencies(manual register_map)
