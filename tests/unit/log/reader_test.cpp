#include "log/reader.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/error.hpp"
#include "log_builder.hpp"

namespace rowcast::log {
namespace {

using Values = std::vector<int>;
using namespace std::chrono_literals;

constexpr int all_defaults = -1;

void append_values(Transaction& transaction, Arena& arena, Values& values) {
  if (transaction.spool) transaction.spool->read_events(0, SIZE_MAX, arena, transaction.events);
  RowCursor cursor;
  for (const RowsEvent& event : transaction.events) {
    for (cursor.open(*transaction.tables.at(event.table), event); cursor.next();) {
      const typeconv::Cell cell = cursor.after()[0];
      values.push_back(cell.has_value() ? Cursor{cell.bytes()}.read<int>() : all_defaults);
    }
  }
}

struct Reading {
  Values values;
  std::string error;  // it starts with its kind
  std::vector<Place> places;
  Progress first;  // after the first transaction
  Progress last;
  std::string warnings;

  [[nodiscard]] testing::AssertionResult failed(const std::string& kind, const std::string& words) const {
    if (error.starts_with(kind) && error.find(words) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the error is '" << error << "'";
  }
};

class ReaderTest : public testing::Test {
 protected:
  ReaderTest() { std::filesystem::create_directories(folder_); }
  ~ReaderTest() override { std::filesystem::remove_all(folder_); }

  std::string save(const std::string& name, const std::string& bytes) {
    std::filesystem::remove(folder_ / name);
    std::ofstream{folder_ / name, std::ios::binary} << bytes;
    return folder_ / name;
  }
  std::string save(const std::string& name, const LogBuilder& log) { return save(name, log.bytes); }

  static Reading read(std::vector<std::string> paths, ReaderOptions options = {}) {
    options.input.paths = std::move(paths);
    Reading reading;
    testing::internal::CaptureStderr();
    try {
      Reader reader{options};
      Arena arena;
      Transaction transaction;
      while (reader.next(transaction, arena, 0ms) == Reader::Result::transaction) {
        append_values(transaction, arena, reading.values);
        if (reading.places.empty()) reading.first = reader.progress();
        reading.places.push_back(transaction.place);
      }
      reading.last = reader.progress();
    } catch (const Stop& stop) {
      reading.error = std::string{"stop: "} + stop.what();
    } catch (const Failure& failure) {
      reading.error = std::string{"failure: "} + failure.what();
    }
    reading.warnings = testing::internal::GetCapturedStderr();
    return reading;
  }

  static Reading resume(std::vector<std::string> paths, const Progress& progress) {
    return read(std::move(paths), {.checkpoint = Progress::deserialize(progress.serialize())});
  }

  // Three logs of two transactions each, which insert 1 to 6.
  std::vector<std::string> save_three_logs(bool gtids) {
    std::vector<std::string> paths;
    for (int log = 0; log < 3; ++log) {
      LogBuilder builder = LogBuilder::binary_log(gtids ? 2 * log : 0);
      for (const int value : {2 * log + 1, 2 * log + 2}) builder.transaction(gtids ? value : 0, value);
      builder.rotate(neighbour_log("binlog.000002", log));
      paths.push_back(save(neighbour_log("binlog.000001", log), builder));
    }
    return paths;
  }

 private:
  const std::filesystem::path folder_ = testing::TempDir() + "rowcast-reader-" + std::to_string(getpid());
};

TEST_F(ReaderTest, ALogCutAtAnyByteGivesItsWholeTransactions) {
  LogBuilder log = LogBuilder::binary_log();
  const std::size_t head = log.bytes.size();
  const std::size_t first_end = log.transaction(1, 1).bytes.size();
  log.transaction(2, 2);
  for (std::size_t size = head; size < log.bytes.size(); ++size) {
    const Reading reading = read({save("binlog.000001", log.bytes.substr(0, size))});
    EXPECT_EQ(reading.error, "") << size;
    EXPECT_EQ(reading.values, size < first_end ? Values{} : Values{1}) << size;
    EXPECT_EQ(std::ranges::count(reading.warnings, '\n'), size == head || size == first_end ? 0 : 1) << size;
  }
}

TEST_F(ReaderTest, AnyFlippedBitIsAFailureAfterAWholePrefix) {
  LogBuilder log = LogBuilder::binary_log();
  const std::size_t first_end = log.transaction(1, 1).bytes.size();
  log.transaction(2, 2).rotate("binlog.000002");
  constexpr std::size_t in_use_bit = 8 * (log_magic.size() + header_bytes - 2);
  for (std::size_t bit = 0; bit < 8 * log.bytes.size(); ++bit) {
    if (bit == in_use_bit) continue;
    std::string bytes = log.bytes;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << bit % 8));
    const Reading reading = read({save("binlog.000001", bytes)});
    EXPECT_TRUE(reading.failed("failure", "binlog.000001")) << bit;
    EXPECT_EQ(reading.values.empty(), bit / 8 < first_end) << bit;
  }
}

TEST_F(ReaderTest, MalformedEventsAreNamedWithTheirOffset) {
  const auto reading_of = [this](const LogBuilder& log) { return read({save("binlog.000001", log)}); };
  const LogBuilder begun = LogBuilder::binary_log().begin(1);
  const std::string here = "binlog.000001 at offset " + std::to_string(begun.position) + ": ";
  EXPECT_TRUE(reading_of(LogBuilder{begun}.rows("\1\1row").commit())
                  .failed("failure", here + "a rows event has no table map"));
  EXPECT_TRUE(reading_of(LogBuilder{begun}.event(EventType{99}, ""))
                  .failed("failure", here + "an event has the unknown type 99"));
  EXPECT_TRUE(
      reading_of(LogBuilder{begun}.event(EventType::table_map, "short")).failed("failure", "too short"));
  EXPECT_TRUE(
      reading_of(LogBuilder{begun}.map_table().rows("\2\3row")).failed("failure", "number of columns"));
  EXPECT_TRUE(reading_of(LogBuilder{begun}.transaction(2, 2)).failed("failure", "has no end"));
  EXPECT_TRUE(reading_of(LogBuilder{begun}.query("ROLLBACK TO a")).failed("failure", "did not set"));
  EXPECT_TRUE(
      reading_of(LogBuilder::binary_log().insert(1).commit()).failed("failure", "outside any transaction"));
  EXPECT_TRUE(reading_of(LogBuilder::binary_log().gtid(1).event(EventType::transaction_payload,
                                                                std::string{"\2\1\0\0junk", 8}))
                  .failed("failure", "cannot be inflated"));
  EXPECT_TRUE(reading_of(LogBuilder{begun}.event(EventType::compressed_write_rows_v1,
                                                 little(9, 8) + "\1\1\x84\x3f\xff\xff\xff"))
                  .failed("failure", "impossible length"));
  EXPECT_TRUE(read({save("binlog.000001", "\375bin....")}).failed("failure", "is encrypted"));
  EXPECT_TRUE(read({save("binlog.000001", "")}).failed("failure", "is not a binary log"));
}

TEST_F(ReaderTest, PassesOverAnUnknownEventThatSaysItMay) {
  LogBuilder log = LogBuilder::binary_log();
  log.event(EventType{99}, "x", Event::ignorable_flag)
      .begin(1)
      .event(EventType{99}, "x", Event::ignorable_flag);
  EXPECT_EQ(read({save("binlog.000001", log.insert(1).commit())}).values, Values{1});
}

TEST_F(ReaderTest, AnIncidentOrAStatementStopsOnlyIfItIsNotDone) {
  LogBuilder log = LogBuilder::binary_log();
  log.transaction(1, 1).gtid(2).event(EventType::incident, little(1, 2) + "\4lost");
  const std::string path =
      save("binlog.000001", log.begin(3).query("DELETE FROM t").commit().transaction(4, 4));
  const std::string uuid = "11111111-1111-1111-1111-111111111111";
  EXPECT_TRUE(read({path}).failed("stop", "incident"));
  EXPECT_EQ(read({path}).values, Values{1});
  EXPECT_TRUE(read({path}, {.range = {.start_gtids = uuid + ":1-2"}}).failed("stop", "DELETE FROM t"));
  EXPECT_EQ(read({path}, {.range = {.start_gtids = uuid + ":1-3"}}).values, Values{4});
  EXPECT_EQ(read({path}, {.survey = true}).values, (Values{1, 4}));
  const auto is_skipped = [](const Place& place) { return place.gtid.number == 2; };
  EXPECT_TRUE(read({path}, {.is_skipped = is_skipped}).failed("stop", "DELETE FROM t"));
}

TEST_F(ReaderTest, RollbacksUndoEventsInTheArenaAndInTheSpool) {
  LogBuilder log = LogBuilder::binary_log();
  log.begin(1).insert(1).query("SAVEPOINT `a``b`").insert(2).query("SAVEPOINT c");
  for (int row = 0; row < 30000; ++row) log.insert(3);  // past what a spool keeps in memory
  log.query("ROLLBACK TO `C`").insert(4).query("ROLLBACK TO \"A`B\"").insert(5).commit();
  log.begin(2).insert(6).query("ROLLBACK").begin(3).map_table().rows(std::string{"\1"} + '\0').commit();
  const std::string path = save("binlog.000001", log);
  for (const std::size_t most_bytes : {0, 100, 1 << 30}) {
    EXPECT_EQ(read({path}, {.transaction_bytes = most_bytes}).values, (Values{1, 5, all_defaults}))
        << most_bytes;
  }
}

TEST_F(ReaderTest, APreparedTransactionSurvivesInItsRawForm) {
  LogBuilder log = LogBuilder::binary_log();
  log.gtid(1)
      .query("XA START X'61',X'',1")
      .insert(7)
      .query("XA END X'61',X'',1")
      .event(EventType::xa_prepare, little(0, 8));
  Reader reader{{.input = {{save("binlog.000001", log.gtid(2).query("XA COMMIT X'61',X'',1"))}}}};
  Arena arena;
  Transaction prepare;
  Transaction commit;
  ASSERT_EQ(reader.next(prepare, arena, 0ms), Reader::Result::transaction);
  ASSERT_EQ(reader.next(commit, arena, 0ms), Reader::Result::transaction);
  EXPECT_EQ(std::pair(prepare.xa, commit.xa), std::pair(XaStep::prepare, XaStep::commit));
  EXPECT_EQ(prepare.xid, commit.xid);

  const auto stored = std::make_shared<Spool>();
  stored->append_raw(prepare.spool->read_raw(0, SIZE_MAX));
  restore_prepared(stored, SIZE_MAX, arena, commit);
  Values values;
  append_values(commit, arena, values);
  EXPECT_EQ(values, Values{7});
  stored->truncate(stored->size() - 1);
  EXPECT_THROW(restore_prepared(stored, SIZE_MAX, arena, commit), Failure);
}

TEST_F(ReaderTest, FollowsAFileThatGrowsByteByByteIntoAnyArena) {
  LogBuilder log = LogBuilder::binary_log();
  log.begin(1)
      .insert(1)
      .query("SAVEPOINT a")
      .insert(2)
      .query("ROLLBACK TO a")
      .insert(3)
      .commit()
      .rotate("binlog.000002");
  const std::string path = save("binlog.000001", "");
  Reader reader{{.input = {.paths = {path}, .follow = true}}};
  Values values;
  const auto read_once = [&] {
    Arena arena;
    Transaction transaction;
    if (reader.next(transaction, arena, 0ms) == Reader::Result::transaction)
      append_values(transaction, arena, values);
  };
  for (const char byte : log.bytes) {
    std::ofstream{path, std::ios::app} << byte;
    read_once();
  }
  save("binlog.000002", LogBuilder::binary_log(1).transaction(2, 4));
  read_once();
  EXPECT_EQ(values, (Values{1, 3, 4}));
  save("binlog.000002", "");
  EXPECT_THROW(read_once(), Stop);
}

TEST_F(ReaderTest, PositionsGoOnPastFourGigabytes) {
  const std::uint64_t start = (std::uint64_t{1} << 32) - 100;
  LogBuilder log = LogBuilder::relay_log("binlog.000001", start);
  const std::uint64_t middle = log.transaction(0, 1).position;
  const std::string path = save("relay.000001", log.transaction(0, 2));
  const Reading reading = read({path});
  EXPECT_EQ(reading.places.at(1).start, middle);
  EXPECT_EQ(reading.last.offset(), log.position);
  EXPECT_EQ(resume({path}, reading.first).values, Values{2});
}

TEST_F(ReaderTest, ARelayedTransactionMayBeCutAndSentAgain) {
  LogBuilder first = LogBuilder::relay_log("binlog.000001", 200);
  const std::uint64_t second_start = first.transaction(1, 1).position;
  const std::uint64_t cut = first.begin(2).insert(2).position;
  const std::string path = save("relay.000001", first.rotate("relay.000002", Event::relay_flag));
  const auto values_with = [&](const LogBuilder& next) { return read({path, save("relay.000002", next)}); };
  EXPECT_EQ(values_with(LogBuilder::relay_log("", cut).insert(3).commit()).values, (Values{1, 2, 3}));
  EXPECT_EQ(values_with(LogBuilder::relay_log("binlog.000001", cut).insert(3).commit()).values,
            (Values{1, 2, 3}));
  EXPECT_EQ(values_with(LogBuilder::relay_log("binlog.000001", second_start).transaction(2, 2)).values,
            (Values{1, 2}));
  EXPECT_TRUE(
      values_with(LogBuilder::relay_log("", cut + 50).insert(3).commit()).failed("stop", "breaks off"));
  EXPECT_TRUE(
      values_with(LogBuilder::relay_log("binlog.000001", 900).transaction(3, 3)).failed("stop", "gap"));
}

TEST_F(ReaderTest, RelayLogsNeedNotNameTheSourcesLog) {
  for (const int gtids : {0, 1}) {
    LogBuilder first = LogBuilder::relay_log("", 500);
    const std::uint64_t cut = first.transaction(gtids * 7, 1).position;
    LogBuilder second = LogBuilder::relay_log("", cut);
    second.transaction(gtids * 20, 2).rotate("binlog.000004").rotate("relay.000003", Event::relay_flag);
    const std::vector<std::string> logs{
        save("relay.000001", first.rotate("relay.000002", Event::relay_flag)), save("relay.000002", second),
        save("relay.000003", LogBuilder::relay_log("binlog.000004", 4).transaction(gtids * 30, 3))};
    EXPECT_EQ(read(logs).values, (Values{1, 2, 3}));
    EXPECT_EQ(resume({logs[1], logs[2]}, read({logs[0]}).last).values, (Values{2, 3}));
  }
}

TEST_F(ReaderTest, MariaDbNumbersMayGoDown) {
  LogBuilder log = LogBuilder::binary_log();
  for (const int number : {5, 3, 4}) {
    log.event(EventType::mariadb_gtid, little(number, 8) + little(0, 5)).insert(number).commit();
  }
  const std::string path = save("binlog.000001", log);
  EXPECT_EQ(resume({path}, read({path}).first).values, (Values{3, 4}));
}

TEST_F(ReaderTest, AGtidOfOneDomainDoesNotVouchForAnother) {
  const auto add = [](LogBuilder log, int domain, int number) {
    return log.event(EventType::mariadb_gtid, little(number, 8) + little(domain, 5)).insert(number).commit();
  };
  const LogBuilder first = add(LogBuilder::relay_log("binlog.000001", 200), 0, 1);
  const LogBuilder third = add(LogBuilder::relay_log("binlog.000001", add(first, 1, 1).position), 0, 2);
  EXPECT_TRUE(read({save("relay.000001", first), save("relay.000003", third)}).failed("stop", "gap"));
}

TEST_F(ReaderTest, ATailAfterThePositionIsAGap) {
  LogBuilder first = LogBuilder::relay_log("binlog.000001", 200);
  const Progress progress = read({save("relay.000001", first.transaction(1, 1))}).last;
  LogBuilder second = LogBuilder::relay_log("", first.position + 100);
  EXPECT_TRUE(resume({save("relay.000002", second.insert(9).commit())}, progress).failed("stop", "gap"));
  EXPECT_TRUE(resume({save("relay.000002", second.transaction(2, 2))}, progress).failed("stop", "gap"));
}

TEST_F(ReaderTest, AStartInRelayLogsDoesNotBringBackWhatCameBefore) {
  const Progress progress =
      read({save("relay.000009", LogBuilder::relay_log("", 900).transaction(3, 3))}).last;
  const Reading reading = resume(save_three_logs(true), progress);
  EXPECT_TRUE(reading.failed("stop", "nothing shows"));
  EXPECT_EQ(reading.values, Values{});
}

class ResumeTest : public ReaderTest, public testing::WithParamInterface<bool> {};
INSTANTIATE_TEST_SUITE_P(WithGtidsOrNot, ResumeTest, testing::Bool());

TEST_P(ResumeTest, GoesOnAfterAnyTransactionOfABatch) {
  const std::vector<std::string> logs = save_three_logs(GetParam());
  const Reading whole = read(logs);
  ASSERT_EQ(whole.values, (Values{1, 2, 3, 4, 5, 6}));
  Progress progress = whole.first;
  for (std::size_t done = 1; done <= whole.places.size(); ++done) {
    if (done > 1) progress.advance(whole.places[done - 1]);
    const Reading rest = resume(logs, progress);
    EXPECT_EQ(rest.values, Values(whole.values.begin() + done, whole.values.end())) << done;
    EXPECT_EQ(rest.error + rest.warnings, "");
    EXPECT_EQ(rest.last.serialize(), whole.last.serialize());
  }
}

TEST_P(ResumeTest, DoesNotReadWhatIsDone) {
  const std::vector<std::string> logs = save_three_logs(GetParam());
  const Progress progress = read({logs[0], logs[1]}).last;
  save("binlog.000001", "no log");
  EXPECT_EQ(resume(logs, progress).values, (Values{5, 6}));
  EXPECT_EQ(resume({logs[2]}, progress).values, (Values{5, 6}));
}

TEST_P(ResumeTest, StopsAtEveryKindOfGap) {
  const std::vector<std::string> logs = save_three_logs(GetParam());
  const Reading first = read({logs[0]});
  EXPECT_TRUE(read({logs[0], logs[2]})
                  .failed("stop", GetParam() ? ":3-4 are missing" : "binlog.000003:4 is missing"));
  EXPECT_TRUE(resume({logs[2]}, first.last).failed("stop", "gap"));
  EXPECT_TRUE(resume({logs[1]}, first.first).failed("stop", "gap"));
  EXPECT_TRUE(read({logs[1], logs[0]}).failed("stop", "out of order"));
  for (const std::uint64_t size : {first.places[0].end, first.places[0].end + 60}) {
    std::filesystem::resize_file(save_three_logs(GetParam())[0], size);
    EXPECT_TRUE(read(logs).failed("stop", "gap"));
    EXPECT_EQ(read(logs).values, Values{1});
  }
}

TEST_P(ResumeTest, NoticesAnotherLogOfTheSameName) {
  const std::vector<std::string> logs = save_three_logs(GetParam());
  const Progress progress = read({logs[0]}).first;
  LogBuilder same_second = LogBuilder::binary_log();
  same_second.transaction(GetParam() ? 1 : 0, 8).transaction(GetParam() ? 2 : 0, 9);
  const Reading reading = resume({save("binlog.000001", same_second)}, progress);
  EXPECT_TRUE(reading.failed("stop", "is not from the log that is done"));
  EXPECT_EQ(reading.values, Values{});
}

}  // namespace
}  // namespace rowcast::log
