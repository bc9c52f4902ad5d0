rowcast_library(log PUBLIC rowcast::base rowcast::client rowcast::typeconv)
