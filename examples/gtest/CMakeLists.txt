# A project of its own, which asserts that its migrations lose no value. It needs an installed rowcast.
cmake_minimum_required(VERSION 3.25)
project(shop LANGUAGES CXX)

find_package(rowcast 0.1 REQUIRED)
find_package(GTest REQUIRED)

add_executable(migrations_test migrations_test.cpp)
target_link_libraries(migrations_test PRIVATE rowcast::typeconv GTest::gtest_main)
target_compile_definitions(migrations_test PRIVATE MIGRATIONS="${PROJECT_SOURCE_DIR}/../migrations")

enable_testing()
add_test(NAME migrations COMMAND migrations_test)
