#include "client/endpoint.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace rowcast::client {
namespace {

TEST(Endpoint, ReadsEveryPart) {
  const Endpoint endpoint = parse_url("mysql://app:p%40ss:w+rd@db.example:3307/");
  EXPECT_EQ(endpoint.password, "p@ss:w+rd");
  EXPECT_EQ(to_string(endpoint), "app@db.example:3307");
}

TEST(Endpoint, HasADefaultPortAndNoPassword) {
  const Endpoint endpoint = parse_url("MySQL://app@[::1]");
  EXPECT_EQ(endpoint.password, std::nullopt);
  EXPECT_EQ(endpoint.host, "::1");
  EXPECT_EQ(to_string(endpoint), "app@[::1]:3306");
}

TEST(Endpoint, RefusesWithoutQuotingThePassword) {
  for (const char* url :
       {"http://a:secret@h", "mysql://:secret@h", "mysql://a:secret@", "mysql://a:secret@h:70000",
        "mysql://a:secret@h/db", "mysql://a:secret@@h", "mysql://a:secret#@h", "a:secret@h"}) {
    try {
      static_cast<void>(parse_url(url));
      ADD_FAILURE() << url;
    } catch (const Failure& failure) {
      EXPECT_EQ(std::string_view{failure.what()}.find("secret"), std::string_view::npos);
    }
  }
}

}  // namespace
}  // namespace rowcast::client
