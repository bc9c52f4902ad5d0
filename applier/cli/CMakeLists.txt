rowcast_library(cli PUBLIC rowcast::run rowcast::check rowcast::dump Boost::program_options)

add_executable(rowcast main.cpp)
target_link_libraries(rowcast PRIVATE rowcast::cli)
target_compile_definitions(rowcast PRIVATE ROWCAST_VERSION="${PROJECT_VERSION}")
set_target_properties(rowcast PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS rowcast)
