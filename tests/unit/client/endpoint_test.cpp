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
  EXPECT_EQ(endpoint.addresses.at(0).host, "::1");
  EXPECT_EQ(to_string(endpoint), "app@[::1]:3306");
}

TEST(Endpoint, ListsSeveralHosts) {
  EXPECT_EQ(to_string(parse_url("mysql://app:a,b@one:1,[::1]:2,three")), "app@one:1,[::1]:2,three:3306");
}

TEST(Endpoint, TakesWhatIsLeftOutFromTheDefaults) {
  const ClientOptions files{{"user", "dba"}, {"password", "stored"}, {"socket", "/run/db"}, {"port", "7"}};
  EXPECT_EQ(to_string(parse_url("mysql://", files)), "dba@/run/db");
  EXPECT_EQ(to_string(parse_url("mysql://app@localhost", files)), "app@localhost:7");
  EXPECT_EQ(to_string(parse_url("mysql://localhost?socket=/other", files)), "dba@/other");
  EXPECT_EQ(parse_url("mysql://app@db", files).password, "stored");
  EXPECT_EQ(parse_url("mysql://app:@db", files).password, "");
}

TEST(Endpoint, VerifiesWhateverMayLeaveTheMachine) {
  const auto mode = [](const char* url) {
    const Endpoint endpoint = parse_url(url);
    return endpoint.tls.mode_for(endpoint.addresses.at(0));
  };
  for (const char* url : {"mysql://a@db", "mysql://a@10.0.0.1", "mysql://a@127.example.org"})
    EXPECT_EQ(mode(url), TlsMode::verify_identity) << url;
  for (const char* url : {"mysql://a@127.0.1.1", "mysql://a@[::1]", "mysql://a@db?ssl_mode=Disabled"})
    EXPECT_EQ(mode(url), TlsMode::disabled) << url;
}

TEST(Endpoint, RefusesWithoutQuotingThePassword) {
  for (const char* url :
       {"http://a:secret@h", "mysql://:secret@h", "mysql://a:secret@", "mysql://a:secret@h:70000",
        "mysql://a:secret@h/db", "mysql://a:secret@@h", "mysql://a:secret#@h", "a:secret@h",
        "mysql://a@h?password=secret", "mysql://a@h?ssl-mode=secret"}) {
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
