# find_package(rowcast) gives the static libraries rowcast::schema and rowcast::typeconv.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(Boost 1.81 CONFIG)
find_dependency(ICU COMPONENTS uc)
find_dependency(PkgConfig)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET libdeflate)
include(${CMAKE_CURRENT_LIST_DIR}/rowcast-targets.cmake)
