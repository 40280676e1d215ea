# The Python package, as the install component "python".
if(SKBUILD)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(RAYFIT_PYTHON ${Python_EXECUTABLE})
  # Unlike a RUNPATH, an RPATH also serves the libraries that the carried ones need.
  foreach(target rayfit_shared ${programs})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN)
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  endforeach()
  list(GET programs -1 widest) # it needs all that the others do
  install(CODE "set(program \"$<TARGET_FILE:${widest}>\")" COMPONENT python)
  install(CODE [[
    file(GET_RUNTIME_DEPENDENCIES LIBRARIES $<TARGET_FILE:rayfit_shared> EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR needed
      PRE_EXCLUDE_REGEXES "^(ld-linux|lib(rayfit|c|m|dl|rt|pthread|gcc_s|stdc..|z)[.]so)")
    foreach(library ${needed})
      get_filename_component(name ${library} NAME)
      get_filename_component(content ${library} REALPATH)
      file(INSTALL ${content} DESTINATION ${CMAKE_INSTALL_PREFIX}/rayfit/native RENAME ${name})
    endforeach()]] COMPONENT python)
endif()

file(GLOB headers CONFIGURE_DEPENDS include/rayfit/*.h)
set(bindings ${CMAKE_CURRENT_BINARY_DIR}/_bindings.py)
add_custom_command(OUTPUT ${bindings} DEPENDS ${headers} scripts/write_bindings.py VERBATIM
  COMMAND ${RAYFIT_PYTHON} ${PROJECT_SOURCE_DIR}/scripts/write_bindings.py
    ${PROJECT_SOURCE_DIR}/include $<TARGET_SONAME_FILE_NAME:rayfit_shared> ${bindings})
add_custom_target(rayfit_package ALL DEPENDS ${bindings})
add_dependencies(rayfit_package rayfit_shared ${programs})

set(package_part COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY python/ DESTINATION . ${package_part} PATTERN __pycache__ EXCLUDE)
install(FILES ${bindings} DESTINATION rayfit ${package_part})
install(TARGETS rayfit_shared LIBRARY DESTINATION rayfit/native ${package_part} NAMELINK_SKIP)
install(TARGETS ${programs} RUNTIME DESTINATION rayfit/native ${package_part})
