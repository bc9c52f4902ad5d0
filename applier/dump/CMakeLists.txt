rowcast_library(dump PUBLIC rowcast::log)
