#pragma once

#include <string>
#include <string_view>

namespace rowcast::log {

// A transaction's identifier on either flavor, or none. Copying one allocates nothing.
struct Gtid {
  [[nodiscard]] bool empty() const;
};

[[nodiscard]] std::string to_string(const Gtid& gtid);

// MySQL's set of intervals, or MariaDB's last GTID of each domain.
class GtidSet {
 public:
  // Throws Failure.
  [[nodiscard]] static GtidSet parse(std::string_view text);

  [[nodiscard]] bool empty() const;
  [[nodiscard]] bool contains(const Gtid& gtid) const;
  void add(const Gtid& gtid);
};

[[nodiscard]] std::string to_string(const GtidSet& set);

}  // namespace rowcast::log
