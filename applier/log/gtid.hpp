#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "schema/server_version.hpp"

namespace rowcast::log {

// The part of a MySQL GTID before its number.
struct Origin {
  std::array<std::uint8_t, 16> uuid{};
  std::array<char, 32> tag{};  // in lower case, padded with zeros

  auto operator<=>(const Origin&) const = default;
};

// A transaction's identifier on either flavor, or none. Copying one allocates nothing.
struct Gtid {
  schema::Flavor flavor = schema::Flavor::mysql;
  Origin origin;             // MySQL's
  std::uint32_t domain = 0;  // MariaDB's, as is the next
  std::uint32_t server_id = 0;
  std::uint64_t number = 0;

  [[nodiscard]] bool empty() const { return number == 0; }
  [[nodiscard]] bool is_mariadb() const { return flavor == schema::Flavor::mariadb; }
  bool operator==(const Gtid&) const = default;
};

[[nodiscard]] std::string to_string(const Gtid& gtid);

// MySQL's set of intervals, or MariaDB's last GTID of each domain.
class GtidSet {
 public:
  // Throws Failure.
  [[nodiscard]] static GtidSet parse(std::string_view text);

  [[nodiscard]] bool empty() const { return origins_.empty() && domains_.empty(); }
  [[nodiscard]] bool contains(const Gtid& gtid) const;
  [[nodiscard]] bool contains(const GtidSet& other) const { return lacking(other).empty(); }
  // On MariaDB this becomes the last of its domain, whatever its number.
  void add(const Gtid& gtid);
  void add(const Origin& origin, std::uint64_t first, std::uint64_t last);
  void add(const GtidSet& other);

  // What the other set has beyond this one.
  [[nodiscard]] GtidSet lacking(const GtidSet& other) const;
  // Whether both have GTIDs of one server, or of one domain.
  [[nodiscard]] bool shares_source(const GtidSet& other) const;
  [[nodiscard]] const std::map<std::uint32_t, Gtid>& domains() const { return domains_; }

  // Each of MySQL's GTIDs in it.
  [[nodiscard]] std::vector<Gtid> members() const;

  bool operator==(const GtidSet&) const = default;
  friend std::string to_string(const GtidSet& set);

 private:
  struct Interval {
    std::uint64_t first;
    std::uint64_t last;
    bool operator==(const Interval&) const = default;
  };

  std::map<Origin, std::vector<Interval>> origins_;  // each list is sorted, with room between its intervals
  std::map<std::uint32_t, Gtid> domains_;
};

[[nodiscard]] std::string to_string(const GtidSet& set);

}  // namespace rowcast::log
