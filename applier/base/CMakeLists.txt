rowcast_library(base PUBLIC fmt::fmt Threads::Threads PRIVATE Boost::headers)
