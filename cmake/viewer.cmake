# Bundles app/src for the library and the app to embed. Without npm all else builds, and the program
# says why it has neither reports nor an app.
option(RAYFIT_VIEWER "Build reports and the app, which needs Node.js and npm" ON)
find_program(NPM npm)
pkg_check_modules(SERVER IMPORTED_TARGET libmicrohttpd>=0.9.71)
set(app ${PROJECT_SOURCE_DIR}/app)
set(viewer ${CMAKE_CURRENT_BINARY_DIR}/viewer)

# Gives `target` the string `name`, with the content of `file` or without one empty.
function(embed target name file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.c)
  set(content "")
  if(file)
    set(content ".incbin \\\"${file}\\\"")
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file})
    add_dependencies(${target} bundles)
  endif()
  file(CONFIGURE OUTPUT ${source} CONTENT
    "__asm__(\".section .rodata\\n.globl ${name}\\n.hidden ${name}\\n${name}: ${content}\\n.byte 0\\n.previous\");\n")
  target_sources(${target} PRIVATE ${source})
endfunction()

if(NOT RAYFIT_VIEWER OR NOT NPM)
  message(STATUS "Building without Node.js, so there will be no reports and no app")
  embed(rayfit viewer_script "")
  embed(rayfit viewer_style "")
  return()
endif()

file(GLOB viewer_sources CONFIGURE_DEPENDS ${app}/src/*/*)
add_custom_command(OUTPUT ${viewer}/node_modules/.package-lock.json DEPENDS ${app}/package-lock.json VERBATIM
  COMMAND ${CMAKE_COMMAND} -E make_directory ${viewer}
  COMMAND ${CMAKE_COMMAND} -E copy ${app}/package.json ${app}/package-lock.json ${viewer}
  COMMAND ${NPM} ci --prefix ${viewer} --omit=dev --no-audit --no-fund --loglevel=error)
set(bundles ${viewer}/report.js ${viewer}/report.css ${viewer}/app.js ${viewer}/app.css)
add_custom_command(OUTPUT ${bundles} DEPENDS ${viewer_sources} ${viewer}/node_modules/.package-lock.json VERBATIM
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${viewer}/node_modules ${viewer}/node_modules/.bin/esbuild
    ${app}/src/viewer/report.ts ${app}/src/viewer/report.css ${app}/src/jobs/app.ts ${app}/src/jobs/app.css
    --bundle --minify --target=es2022 --log-level=warning --entry-names=[name] --outdir=${viewer})
add_custom_target(bundles DEPENDS ${bundles})
embed(rayfit viewer_script ${viewer}/report.js)
embed(rayfit viewer_style ${viewer}/report.css)

# A program of its own, since loading the server's libraries would slow the start of every command.
if(SERVER_FOUND)
  file(GLOB server_sources CONFIGURE_DEPENDS ${app}/server/*.c)
  add_executable(rayfit-app ${server_sources})
  target_link_libraries(rayfit-app PRIVATE ${programs_library} PkgConfig::SERVER ${dependencies})
  target_link_options(rayfit-app PRIVATE LINKER:--as-needed)
  embed(rayfit-app app_script ${viewer}/app.js)
  embed(rayfit-app app_style ${viewer}/app.css)
  list(APPEND programs rayfit-app)
endif()
