pkg_check_modules(mysqlclient REQUIRED IMPORTED_TARGET mysqlclient)
rowcast_library(client PUBLIC rowcast::base rowcast::schema PRIVATE PkgConfig::mysqlclient Boost::url)
