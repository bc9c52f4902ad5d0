find_package(ICU REQUIRED COMPONENTS uc)
find_package(RapidJSON REQUIRED)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET libdeflate)
rowcast_library(typeconv PUBLIC rowcast::schema Boost::headers PRIVATE ICU::uc PkgConfig::libdeflate)
