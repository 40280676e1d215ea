pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ../src)
target_link_libraries(test_support PUBLIC rayfit PkgConfig::CMOCKA)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

target_link_options(test_allocations PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=arena_array,--wrap=arena_copy)

# Compiled in every build so that it cannot rot, and linked only with libFuzzer.
add_library(fuzz_harness OBJECT fuzz/readers.c)
target_include_directories(fuzz_harness PRIVATE ../include ../src)
if(RAYFIT_FUZZ)
  add_executable(fuzz_readers $<TARGET_OBJECTS:fuzz_harness>)
  target_link_libraries(fuzz_readers PRIVATE rayfit)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
endif()

# Each public header must compile alone, as C and as C++.
file(GLOB public_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ../include/rayfit/*.h)
foreach(header ${public_headers})
  foreach(ending c cpp)
    file(CONFIGURE OUTPUT ${header}.${ending} CONTENT "#include <${header}>\n")
    list(APPEND header_checks ${CMAKE_CURRENT_BINARY_DIR}/${header}.${ending})
  endforeach()
endforeach()
add_library(header_checks OBJECT ${header_checks})
target_include_directories(header_checks PRIVATE ../include)
target_compile_options(header_checks PRIVATE -Wpedantic)

set_tests_properties(test_nist PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} SKIP_RETURN_CODE 77)
