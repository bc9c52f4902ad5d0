#include "client/endpoint.hpp"

#include <fmt/core.h>

#include <boost/url/grammar/ci_string.hpp>
#include <boost/url/parse.hpp>

#include "base/error.hpp"

namespace rowcast::client {
namespace {

[[noreturn]] void refuse(std::string_view why) {
  throw Failure{fmt::format("a server's URL {}", why),
                "write mysql://user[:password]@host[:port], with %40 for @, %2F for /, %23 for #, %3F for ? "
                "and %25 for % in a name or password"};
}

}  // namespace

bool is_url(std::string_view text) { return text.find("://") != std::string_view::npos; }

Endpoint parse_url(std::string_view url) {
  const auto parsed = boost::urls::parse_uri(url);
  if (!parsed || !parsed->has_authority()) refuse("cannot be read");
  if (boost::urls::grammar::ci_compare(parsed->scheme(), "mysql") != 0) refuse("must start with mysql://");
  if (parsed->encoded_path().size() > 1 || parsed->has_query() || parsed->has_fragment()) {
    refuse("goes on after the host and port");
  }
  Endpoint endpoint{.user = parsed->user(), .host = parsed->host_address()};
  if (endpoint.user.empty()) refuse("names no user");
  if (endpoint.host.empty()) refuse("names no host");
  if (parsed->has_password()) endpoint.password = parsed->password();
  if (parsed->has_port()) {
    endpoint.port = parsed->port_number();
    if (endpoint.port == 0) refuse("has a port that is not between 1 and 65535");
  }
  return endpoint;
}

std::string to_string(const Endpoint& endpoint) {
  const bool ipv6 = endpoint.host.find(':') != std::string::npos;
  return fmt::format("{}@{}:{}", endpoint.user, ipv6 ? "[" + endpoint.host + "]" : endpoint.host,
                     endpoint.port);
}

}  // namespace rowcast::client
