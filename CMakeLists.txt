cmake_minimum_required(VERSION 3.18)
project(rayfit VERSION 0.1.0 LANGUAGES C CXX)

option(RAYFIT_TESTS "Build the tests, examples and benchmarks" OFF)
option(RAYFIT_WERROR "Treat warnings as errors" OFF)
option(RAYFIT_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(RAYFIT_FUZZ "Build the fuzzer, which needs Clang and RAYFIT_SANITIZE" OFF)
set(RAYFIT_PYTHON "" CACHE FILEPATH "A Python with cffi, to build the package for the tests")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Never -ffast-math: results must be the same bits on every run. Lanes are passed only to inlined
# functions, so the warning about their ABI does not apply.
add_compile_options(-Wall -Wextra -Wno-psabi -Wno-missing-field-initializers -fno-math-errno)
add_compile_definitions(_GNU_SOURCE RAYFIT_VERSION="${PROJECT_VERSION}")
# Kernels are also inlined with run-time sizes, where Clang cannot unroll them and says so.
add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
# A unique symbol could not be hidden in the static library.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
if(RAYFIT_WERROR)
  add_compile_options(-Werror)
endif()
if(RAYFIT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1 -O1)
  add_compile_definitions(RAYFIT_SANITIZE)
  add_link_options(-fsanitize=address,undefined)
endif()

if(RAYFIT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(FORMATS REQUIRED jansson libarchive zlib libjpeg libpng libtiff-4>=4.5 yaml-0.1 expat)
find_library(AMD_LIBRARY amd REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
file(GLOB_RECURSE lanes_sources CONFIGURE_DEPENDS src/*.lanes.c)
file(GLOB_RECURSE real_sources CONFIGURE_DEPENDS src/*.real.c)
list(REMOVE_ITEM sources ${lanes_sources} ${real_sources})

# The program and the tests link this archive, in which internal names are still visible.
add_library(rayfit STATIC ${sources})
set_target_properties(rayfit PROPERTIES OUTPUT_NAME rayfit_internal)
set(dependencies ${FORMATS_LINK_LIBRARIES} ${AMD_LIBRARY} ${CSV_LIBRARY} stdc++ pthread m)
target_include_directories(rayfit PUBLIC include PRIVATE src ${FORMATS_INCLUDE_DIRS})
target_link_libraries(rayfit PUBLIC ${dependencies})

# Compiles the kernels for one instruction set; see src/base/isa.h.
function(add_kernels name)
  string(TOUPPER ${name} upper)
  add_library(${name}_double OBJECT ${lanes_sources} ${real_sources})
  add_library(${name}_single OBJECT ${real_sources})
  target_compile_definitions(${name}_single PRIVATE SINGLE_PRECISION)
  foreach(target ${name}_double ${name}_single)
    target_include_directories(${target} PRIVATE include src)
    target_compile_definitions(${target} PRIVATE VARIANT_SUFFIX=${name} VARIANT_ISA=ISA_${upper})
    target_compile_options(${target} PRIVATE -ffp-contract=fast ${ARGN})
    target_sources(rayfit PRIVATE $<TARGET_OBJECTS:${target}>)
  endforeach()
endfunction()

add_kernels(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(avx2 -mavx2 -mfma)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX /main.c$)
add_library(commands OBJECT ${cli_sources})
target_include_directories(commands PUBLIC include cli)
add_executable(rayfit_cli cli/main.c)
set_target_properties(rayfit_cli PROPERTIES OUTPUT_NAME rayfit)

set(programs rayfit_cli)
set(programs_library rayfit)
if(SKBUILD)
  set(programs_library rayfit_shared) # so that a wheel has the code once
endif()
target_link_libraries(rayfit_cli PRIVATE commands ${programs_library} pthread m)

# Only this program needs MPI.
if(NOT SKBUILD)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(MPI_C_FOUND)
  add_executable(rayfit-mpi cli/mpi/main.c)
  target_link_libraries(rayfit-mpi PRIVATE commands rayfit MPI::MPI_C)
  list(APPEND programs rayfit-mpi)
endif()

include(cmake/libraries.cmake)
include(cmake/viewer.cmake)
if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()
if(SKBUILD OR RAYFIT_PYTHON)
  include(cmake/python.cmake)
endif()

if(RAYFIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
