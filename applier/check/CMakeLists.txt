rowcast_library(check PUBLIC rowcast::typeconv rowcast::base)
