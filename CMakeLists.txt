cmake_minimum_required(VERSION 3.25)
project(rowcast VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2") # assertions stay on: stopping beats writing a wrong row
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Each library is compiled as one file, so that its headers are read once: a cold build takes half the time.
option(CMAKE_UNITY_BUILD "Compile each library as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

option(ROWCAST_TESTS "Build the tests and benchmarks" ON)
option(ROWCAST_FUZZ "Build the fuzz targets with libFuzzer; needs clang" OFF)
set(ROWCAST_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Werror)
# g++ 12 reports overlaps in std::string's own concatenation (GCC bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
if(ROWCAST_SANITIZE)
  add_compile_options(-fsanitize=${ROWCAST_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${ROWCAST_SANITIZE})
endif()
if(ROWCAST_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/tests/fuzz/ignore.txt)
endif()

find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS program_options url)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

include(cmake/library.cmake)
add_subdirectory(schema)
add_subdirectory(typeconv)
add_subdirectory(applier)
add_subdirectory(packaging)
if(ROWCAST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
