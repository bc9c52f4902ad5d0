add_subdirectory(base)
add_subdirectory(client)
add_subdirectory(log)
add_subdirectory(cli)
