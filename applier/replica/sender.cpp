#include "replica/sender.hpp"

namespace rowcast::replica {

void refuse_warnings(client::Connection& replica) {
  for (const schema::ResultRow& warning : replica.query("SHOW WARNINGS")) {
    if (warning.at(0) == "Note") continue;
    throw Warning{static_cast<unsigned>(std::stoul(warning.at(1).value_or("0"))),
                  fmt::format("the replica warns: {}", warning.at(2).value_or(""))};
  }
}

}  // namespace rowcast::replica
