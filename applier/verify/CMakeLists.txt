rowcast_library(verify PUBLIC rowcast::replica)
