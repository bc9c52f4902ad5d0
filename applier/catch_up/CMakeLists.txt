rowcast_library(catch_up PUBLIC rowcast::run)
