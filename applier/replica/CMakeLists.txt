find_package(OpenSSL REQUIRED)
rowcast_library(replica PUBLIC rowcast::plan rowcast::client PRIVATE OpenSSL::Crypto)
