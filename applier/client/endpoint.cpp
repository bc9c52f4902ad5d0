#include "client/endpoint.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/url/parse.hpp>

#include "base/error.hpp"
#include "base/words.hpp"
#include "schema/text.hpp"

namespace rowcast::client {
namespace {

constexpr std::array<std::string_view, 6> url_options{"socket",     "ssl-mode", "ssl-ca",
                                                      "ssl-capath", "ssl-cert", "ssl-key"};
constexpr std::array<std::string_view, 5> tls_modes{"disabled", "preferred", "required", "verify_ca",
                                                    "verify_identity"};

[[noreturn]] void refuse(std::string_view why) {
  throw Failure{fmt::format("a server's URL {}", why),
                "write mysql://user[:password]@host[:port], with %40 for @, %2F for /, %23 for #, %3F for ? "
                "and %25 for % in a name or password"};
}

// A list of hosts is not URL syntax, so this makes one URL for each.
std::vector<std::string> url_for_each_host(std::string_view url) {
  const std::size_t authority = url.find("://") + 3;
  const std::size_t end = std::min(url.find_first_of("/?#", authority), url.size());
  const std::size_t at = url.substr(0, end).rfind('@');
  const std::size_t start = at == std::string_view::npos ? authority : at + 1;
  std::vector<std::string> urls;
  for (const std::string_view host : split(url.substr(start, end - start), ','))
    urls.push_back(fmt::format("{}{}{}", url.substr(0, start), host, url.substr(end)));
  return urls;
}

Address read_url(const std::string& url, ClientOptions& options) {
  const auto parsed = boost::urls::parse_uri(url);
  if (!parsed || !parsed->has_authority()) refuse("cannot be read");
  if (!schema::equal_ignoring_case(std::string{parsed->scheme()}, "mysql"))
    refuse("must start with mysql://");
  if (parsed->encoded_path().size() > 1 || parsed->has_fragment()) refuse("goes on after the host and port");
  if (!parsed->user().empty()) options["user"] = parsed->user();
  if (parsed->has_password()) options["password"] = parsed->password();

  Address address{parsed->host_address()};
  // The files' socket is that of this machine's usual server, which a named host need not be.
  if (address.host.empty()) address.host = options["host"];
  if (parsed->encoded_host().empty() && (address.host.empty() || address.host == "localhost"))
    address.socket = options["socket"];
  for (const auto& parameter : parsed->params()) {
    std::string name = schema::to_lower(parameter.key);
    std::ranges::replace(name, '_', '-');
    if (std::ranges::count(url_options, name) == 0)
      refuse(fmt::format("has an option other than {}", fmt::join(url_options, ", ")));
    (name == "socket" ? address.socket : options[name]) = parameter.value;
  }
  if (address.host.empty() && address.socket.empty()) refuse("names no host, and no option file does");

  const std::string port = parsed->has_port() ? std::string{parsed->port()} : options["port"];
  if (parsed->has_port() || !port.empty()) address.port = parse_number<std::uint16_t>(port).value_or(0);
  if (address.port == 0) refuse("has a port that is not between 1 and 65535");
  return address;
}

std::optional<TlsMode> read_tls_mode(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const auto* found = std::ranges::find(tls_modes, schema::to_lower(text));
  if (found == tls_modes.end())
    throw Failure{"ssl-mode takes DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY"};
  return static_cast<TlsMode>(found - tls_modes.begin());
}

}  // namespace

bool Address::is_local() const {
  in_addr number{};
  return !socket.empty() || host == "localhost" || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &number) == 1 && host.starts_with("127."));
}

TlsMode Tls::mode_for(const Address& address) const {
  if (mode) return *mode;
  if (!address.is_local()) return TlsMode::verify_identity;
  if (!address.socket.empty()) return TlsMode::disabled;
  if (!ca.empty() || !ca_folder.empty()) return TlsMode::verify_ca;
  return certificate.empty() ? TlsMode::disabled : TlsMode::required;
}

bool is_url(std::string_view text) { return text.find("://") != std::string_view::npos; }

Endpoint parse_url(std::string_view url, ClientOptions defaults) {
  if (!is_url(url)) refuse("must start with mysql://");
  ClientOptions& options = defaults;
  Endpoint endpoint;
  for (const std::string& one : url_for_each_host(url)) endpoint.addresses.push_back(read_url(one, options));
  endpoint.user = options["user"];
  if (endpoint.user.empty()) refuse("names no user, and no option file does");
  if (options.contains("password")) endpoint.password = options["password"];
  endpoint.tls = {read_tls_mode(options["ssl-mode"]), options["ssl-ca"], options["ssl-capath"],
                  options["ssl-cert"], options["ssl-key"]};
  return endpoint;
}

std::string to_string(const Endpoint& endpoint) {
  std::vector<std::string> places;
  for (const auto& [host, port, socket] : endpoint.addresses) {
    const bool ipv6 = host.find(':') != std::string::npos;
    places.push_back(socket.empty() ? fmt::format("{}:{}", ipv6 ? "[" + host + "]" : host, port) : socket);
  }
  return fmt::format("{}@{}", endpoint.user, fmt::join(places, ","));
}

}  // namespace rowcast::client
