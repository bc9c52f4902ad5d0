pkg_check_modules(log_compression REQUIRED IMPORTED_TARGET libdeflate libzstd)
rowcast_library(log PUBLIC rowcast::base rowcast::client rowcast::typeconv
                PRIVATE PkgConfig::log_compression Threads::Threads)
