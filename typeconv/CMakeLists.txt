rowcast_library(typeconv PUBLIC rowcast::schema Boost::headers)
