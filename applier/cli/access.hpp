#pragma once

#include "cli/options.hpp"
#include "client/endpoint.hpp"

// Where the credentials for a server come from.
namespace rowcast::cli {

[[nodiscard]] OptionGroup access_options();

// The URL, completed from a prompt, the environment and option files. `side` is "source" or "replica".
[[nodiscard]] client::Endpoint read_endpoint(const std::string& url, const std::string& side,
                                             const Options& options);

// Takes passwords out of what `ps` shows. The arguments must have been copied.
void hide_passwords(std::span<char* const> arguments);

}  // namespace rowcast::cli
