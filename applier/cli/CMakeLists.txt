find_package(prometheus-cpp REQUIRED CONFIG)
rowcast_library(cli PUBLIC rowcast::catch_up rowcast::verify rowcast::check rowcast::dump
                PRIVATE Boost::program_options prometheus-cpp::pull)

set(write_version ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
    -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/version.hpp -P ${PROJECT_SOURCE_DIR}/cmake/version.cmake)
execute_process(COMMAND ${write_version}) # for tools that read the sources before a build
add_custom_target(version COMMAND ${write_version} BYPRODUCTS version.hpp)

add_executable(rowcast main.cpp ${CMAKE_CURRENT_BINARY_DIR}/version.hpp)
target_include_directories(rowcast PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(rowcast PRIVATE rowcast::cli)
set_target_properties(rowcast PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
