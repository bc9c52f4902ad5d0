rowcast_library(plan PUBLIC rowcast::log)
