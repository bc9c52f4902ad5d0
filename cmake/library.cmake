# rowcast_library(NAME [PUBLIC libraries...] [PRIVATE libraries...]) builds the current folder as rowcast::NAME.
# Its headers are included as "NAME/header.hpp". Each library has an include root of its own, which holds only a
# link to its folder, so code can include the headers of just those libraries that it links.
function(rowcast_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)
  add_library(rowcast_${name} STATIC ${sources})
  add_library(rowcast::${name} ALIAS rowcast_${name})
  target_include_directories(rowcast_${name} PUBLIC $<BUILD_INTERFACE:${root}> $<INSTALL_INTERFACE:include/rowcast>)
  target_compile_features(rowcast_${name} PUBLIC cxx_std_20)
  set_target_properties(rowcast_${name} PROPERTIES EXPORT_NAME ${name})
  target_link_libraries(rowcast_${name} ${ARGN})
endfunction()
