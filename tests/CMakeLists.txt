find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)

# One test program for each folder of tests/unit, linked with the library of the same name.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(name ${folders})
  file(GLOB sources CONFIGURE_DEPENDS unit/${name}/*.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE rowcast::${name} GTest::gtest_main)
  target_compile_definitions(${name}_test PRIVATE TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
  target_compile_options(${name}_test PRIVATE -O0) # test bodies cost more to optimise than to run
  add_test(NAME ${name} COMMAND ${name}_test)
endforeach()

file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.cpp)
foreach(source ${benchmarks})
  cmake_path(GET source STEM name)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE rowcast::log benchmark::benchmark_main)
endforeach()

add_subdirectory(fuzz)

add_executable(print_schema tools/print_schema.cpp)
target_link_libraries(print_schema PRIVATE rowcast::cli)

add_executable(sql_text_driver tools/sql_text_driver.cpp)
target_link_libraries(sql_text_driver PRIVATE rowcast::typeconv)

# test_packaging.py builds it against an installed rowcast. Here it is only for clang-tidy.
add_library(example_gtest OBJECT EXCLUDE_FROM_ALL ../examples/gtest/migrations_test.cpp)
target_link_libraries(example_gtest PRIVATE rowcast::typeconv GTest::gtest)
target_compile_definitions(example_gtest PRIVATE MIGRATIONS="")
