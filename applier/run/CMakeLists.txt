rowcast_library(run PUBLIC rowcast::replica)
