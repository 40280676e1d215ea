# The two libraries that users link. In both, only the names that begin with rayfit_ are visible.
include(GNUInstallDirs)

set(merged ${CMAKE_CURRENT_BINARY_DIR}/rayfit.o)
add_custom_command(OUTPUT ${merged} DEPENDS rayfit VERBATIM
  COMMAND ${CMAKE_LINKER} -r --force-group-allocation --whole-archive $<TARGET_FILE:rayfit> -o ${merged}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=rayfit_* ${merged})
add_custom_target(rayfit_merged DEPENDS ${merged})

foreach(kind shared static)
  string(TOUPPER ${kind} type)
  add_library(rayfit_${kind} ${type} ${merged})
  add_dependencies(rayfit_${kind} rayfit_merged)
  set_target_properties(rayfit_${kind} PROPERTIES OUTPUT_NAME rayfit LINKER_LANGUAGE C)
  target_include_directories(rayfit_${kind} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(rayfit_${kind} PRIVATE ${dependencies})
endforeach()
if(NOT RAYFIT_SANITIZE)
  target_link_options(rayfit_shared PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(rayfit_shared PROPERTIES
  EXPORT_NAME rayfit SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(rayfit_static PROPERTIES EXPORT_NAME static)
