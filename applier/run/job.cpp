#include "run/job.hpp"

#include <algorithm>

namespace rowcast::run {

bool Job::skips(const log::Place& place) const {
  // On MariaDB a set also holds all before its GTID, but only the one that is named may be skipped.
  const auto names = [&gtid = place.gtid](const log::GtidSet& set) {
    return set.contains(gtid) && (!gtid.is_mariadb() || set.domains().at(gtid.domain) == gtid);
  };
  return std::ranges::any_of(skip_gtids, names) ||
         (!skip_positions.empty() &&
          std::ranges::count(skip_positions, fmt::format("{}:{}", place.file->name, place.start)) > 0);
}

Budget::Budget(const Job& job) {
  // The program and its libraries, then each lane's statement in its three forms.
  constexpr std::size_t fixed_bytes = std::size_t{24} << 20U;
  constexpr std::size_t statement_bytes = std::size_t{4} << 20U;
  constexpr std::size_t least_share = std::size_t{2} << 20U;
  const std::size_t overhead = std::min(job.memory_bytes, fixed_bytes + job.workers * statement_bytes);
  const std::size_t share = std::max((job.memory_bytes - overhead) / (job.workers + 1), least_share);
  // A batch can take one whole transaction past its size, and a plan's vectors grow by doubling.
  batch_bytes = share / 4;
  transaction_bytes = share / 4;
  plan_bytes = share / 4;
}

}  // namespace rowcast::run
