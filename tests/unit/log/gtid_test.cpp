#include "log/gtid.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "base/error.hpp"

namespace rowcast::log {
namespace {

const std::string server_uuid = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

TEST(GtidSet, ReadsWhatServersPrint) {
  const std::string typed =
      " 3E11FA47-71CA-11E1-9E33-C80AA9429562:8:1-5:Tag:3,\n" + server_uuid + ":6,\\n0-1-7, 2-3-4,";
  EXPECT_EQ(to_string(GtidSet::parse(typed)), server_uuid + ":1-6:8:tag:3,0-1-7,2-3-4");
  EXPECT_TRUE(GtidSet::parse("").empty());
}

TEST(GtidSet, RefusesWhatIsNoSet) {
  for (const std::string& text :
       {server_uuid, server_uuid + ":", server_uuid + ":0", server_uuid + ":5-1", server_uuid + ":tag",
        server_uuid + ":1-2-3", server_uuid + ":9223372036854775808", server_uuid + "0:1",
        std::string{"0-1"}}) {
    EXPECT_THROW(static_cast<void>(GtidSet::parse(text)), Failure) << text;
  }
}

TEST(GtidSet, AgreesWithASetOfNumbers) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::mt19937 random{seed};
    std::array<GtidSet, 2> sets;
    std::array<std::set<std::uint64_t>, 2> numbers;
    for (unsigned step = 0; step < 16; ++step) {
      const std::uint64_t first = 1 + random() % 50;
      const std::uint64_t last = first + random() % 6;
      sets[step % 2].add({}, first, last);
      for (std::uint64_t number = first; number <= last; ++number) numbers[step % 2].insert(number);
    }
    const GtidSet lacked = sets[0].lacking(sets[1]);
    for (std::uint64_t number = 1; number < 60; ++number) {
      EXPECT_EQ(sets[0].contains(Gtid{.number = number}), numbers[0].contains(number));
      EXPECT_EQ(lacked.contains(Gtid{.number = number}),
                numbers[1].contains(number) && !numbers[0].contains(number));
    }
    EXPECT_EQ(GtidSet::parse(to_string(lacked)), lacked);
  }
}

}  // namespace
}  // namespace rowcast::log
