rowcast_library(schema PUBLIC fmt::fmt)
