# A user's project, which knows rayfit only as it is installed.
cmake_minimum_required(VERSION 3.18)
project(outside C)
find_package(rayfit 0.1 REQUIRED)

foreach(library rayfit static)
  add_executable(with_${library} ../../../examples/calibrate_photos.c)
  target_link_libraries(with_${library} PRIVATE rayfit::${library})
endforeach()
