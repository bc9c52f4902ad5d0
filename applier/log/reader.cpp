#include "log/reader.hpp"

#include <utility>

#include "base/interrupt.hpp"
#include "base/terminal.hpp"
#include "log/assembler.hpp"
#include "log/log_list.hpp"
#include "log/range.hpp"

namespace rowcast::log {
namespace {

constexpr unsigned most_warnings = 10;

Continuity start_continuity(const ReaderOptions& options, const LogList& list) {
  const Range& range = options.range;
  if (!range.start_position.empty() && !range.start_gtids.empty()) {
    throw Failure{"--start-position and --start-gtids exclude each other"};
  }
  std::optional<Progress> start;
  if (!range.start_position.empty()) {
    start = parse_position("--start-position", range.start_position,
                           list.logs.empty() ? "" : log_name(list.logs.front()));
  } else if (!range.start_gtids.empty()) {
    start = Progress::after(GtidSet::parse(range.start_gtids));
  }

  if (options.checkpoint && options.checkpoint->file()) start = options.checkpoint;
  if (start) return {*start, Continuity::Start::given, options.survey};
  GtidSet gtids = options.replica_gtids;
  if (options.checkpoint) gtids.add(options.checkpoint->gtids());  // it was stored before any position
  return {Progress::after(std::move(gtids)), Continuity::Start::replica, options.survey};
}

// Where every transaction opens with a GTID event, be it anonymous, anything else is part of one.
bool may_open_transaction(const Event& event, schema::ServerVersion version) {
  if (is_gtid_event(event.type) || event.type == EventType::incident) return true;
  if (version.is_mysql_from(50706) || (version.is_mariadb() && version.number >= 100002)) return false;
  if (event.type == EventType::table_map) return version.number < 50500;
  if (event.type == EventType::query) return QueryEvent::parse(event).sql != "COMMIT";
  return event.type != EventType::xid && !is_rows_event(event.type);
}

}  // namespace

struct Reader::State {
  enum class Outcome : std::uint8_t { more, transaction, end };

  const bool survey;
  const std::function<bool(const Place&)> is_skipped;
  const LogList list;
  Continuity continuity;
  const Limits limits;
  const std::unique_ptr<Stream> stream;
  Locator locator;
  Assembler assembler;
  bool may_lack_relay_log = false;  // since the last event
  bool ended = false;
  bool in_fragment = false;
  unsigned warnings = 0;

  explicit State(const ReaderOptions& options)
      : survey{options.survey},
        is_skipped{options.is_skipped},
        list{list_logs(options.input.paths)},
        continuity{start_continuity(options, list)},
        limits{options.range, list.logs.empty() ? "" : log_name(list.logs.back())},
        stream{
            options.input.source
                ? stream_source(*options.input.source, options.input.follow, continuity.progress())
                : stream_files(list.logs, list.index, options.input.follow, survey, continuity.progress())},
        locator{*stream, continuity},
        assembler{options.transaction_bytes} {
    if (!list.logs.empty()) locator.suggest_name(log_name(list.logs.front()), options.input.first_source_log);
  }

  [[nodiscard]] std::string where() const {
    return fmt::format("{} at offset {}", stream->file().path, stream->offset());
  }

  void caution(const std::string& message) {
    if (++warnings <= most_warnings) warn(message);
    if (warnings == most_warnings) warn("no more warnings about the log are shown");
  }

  Result next(Transaction& transaction, Deadline deadline) {
    while (!ended) {
      if (limits.any() && !assembler.is_open() && limits.are_reached(continuity.progress())) break;
      Bytes raw;
      switch (stream->next(raw, deadline)) {
        case Stream::Step::event:
          if (const Outcome outcome = take(raw, transaction); outcome != Outcome::more) {
            if (outcome == Outcome::transaction) return Result::transaction;
            ended = true;
          } else if (assembler.is_done() && interrupted()) {
            return Result::idle;
          }
          break;
        case Stream::Step::file: start_file(); break;
        case Stream::Step::idle: return Result::idle;
        case Stream::Step::end: end_input(); break;
      }
    }
    assembler.discard();
    return Result::end;
  }

  // Only in relay logs does a transaction go on in the next file. Elsewhere the continuity learns whether the
  // source itself gave it up, in a crash.
  void start_file() {
    const bool partial = assembler.is_open() && !locator.in_relay_log();
    if (partial && survey && !stream->file().live) warn_of_partial();
    if (partial) assembler.discard();
    locator.start_file(partial);
    may_lack_relay_log = may_lack_relay_log || !locator.relay_follows_on();
  }

  void warn_of_partial() {
    caution(fmt::format("the log ends inside the transaction at {}, which is left out",
                        to_string(assembler.place())));
  }

  void end_input() {
    ended = true;
    if (assembler.is_open()) {
      warn_of_partial();
    } else if (stream->ends_inside_event()) {
      caution(fmt::format("the log ends inside an event, in {}, which is left out", where()));
    }
    continuity.end_input();
    if (limits.any()) caution("the input ends before the place to stop");
  }

  Outcome take(Bytes raw, Transaction& transaction) {
    LocatedEvent event;
    if (!locator.locate(raw, assembler.is_open(), event)) return Outcome::more;
    if (assembler.is_open() && !continues_transaction(event)) return Outcome::more;
    may_lack_relay_log = false;
    if (!assembler.is_open() && !open_transaction(event)) return Outcome::more;
    if (!assembler.add(event)) return Outcome::more;

    const Place& place = assembler.place();
    if (assembler.is_done()) {
      continuity.finish(place, true);
      assembler.discard();
      return Outcome::more;
    }
    if (limits.exclude(place)) return Outcome::end;
    if (const std::optional<Stop>& objection = assembler.objection()) {
      if (!survey && !(is_skipped && is_skipped(place))) throw Stop{*objection};
      caution(objection->what());
    }
    assembler.finish(transaction);
    continuity.finish(transaction.place, false);
    return Outcome::transaction;
  }

  // Returns false for an event that the transaction has had already.
  bool continues_transaction(const LocatedEvent& event) {
    const Place& place = assembler.place();
    const bool relay = locator.in_relay_log();
    if (is_gtid_event(event.type) || (assembler.has_begun() && event.type == EventType::query &&
                                      QueryEvent::parse(event).sql == "BEGIN")) {
      // After a lost connection a source sends the whole transaction again.
      if (!relay && !survey) throw Damage{fmt::format("the transaction at {} has no end", to_string(place))};
      if (!relay) warn_of_partial();
      assembler.discard();
      return true;
    }
    if (event.start == place.end || event.end_position == 0 || stream->file().live) return true;
    // A MariaDB replica need not fetch the annotation before a statement's table maps.
    if (relay && place.file->version.is_mariadb() && event.type == EventType::table_map &&
        event.start > place.end && !may_lack_relay_log)
      return true;
    if (relay && event.start >= place.start && event.end <= place.end &&
        locator.file()->created == place.file->created) {
      return false;
    }
    if (survey || assembler.is_done()) return true;
    throw Stop{
        fmt::format("gap in the log: the transaction at {} breaks off at offset {}, and goes on at {} in {}",
                    to_string(place), place.end, event.start, stream->file().path),
        "give every log, whole and in order"};
  }

  bool open_transaction(const LocatedEvent& event) {
    locator.settle(event.start);
    if (is_remark(event)) {
      continuity.pass(event.end);
      return false;
    }
    if (!may_open_transaction(event, locator.format().version)) {
      pass_fragment(event);
      return false;
    }
    in_fragment = false;
    const GtidEvent first = is_gtid_event(event.type) ? read_gtid_event(event) : GtidEvent{};
    const bool done = continuity.is_done(first.gtid, event.start);
    assembler.open({first.gtid, locator.file(), event.start, event.start}, first, done);
    return true;
  }

  // A relay log may start with the tail of a transaction. The next whole one shows whether that was done.
  void pass_fragment(const LocatedEvent& event) {
    if (!survey && !continuity.is_behind() && (!locator.in_relay_log() || continuity.is_level())) {
      throw Damage{
          fmt::format("an event of type {} stands outside any transaction", fmt::underlying(event.type))};
    }
    const bool done = continuity.is_behind();
    continuity.pass_tail(event.end, {event.size, event.crc()});
    if (!done && !std::exchange(in_fragment, true)) {
      caution(
          fmt::format("{} is inside a transaction whose start is not in the input; it is left out", where()));
    }
  }
};

Reader::Reader(const ReaderOptions& options) : state_{std::make_unique<State>(options)} {}

Reader::~Reader() = default;

Reader::Result Reader::next(Transaction& transaction, Arena& arena, std::chrono::milliseconds patience) {
  constexpr std::chrono::milliseconds most_patience = std::chrono::hours{24};
  RowCollector& rows = state_->assembler.rows();
  rows.use(arena);
  try {
    const Deadline deadline =
        patience.count() == 0 ? Deadline{} : Deadline::clock::now() + std::min(patience, most_patience);
    const Result result = state_->next(transaction, deadline);
    if (result == Result::idle) rows.leave_arena();
    return result;
  } catch (const Damage& damage) {
    throw Failure{
        fmt::format("{}: {}", state_->where(), damage.what()),
        "the log is damaged here: use another copy of it, or read it from its server with --source"};
  }
}

const Progress& Reader::progress() const { return state_->continuity.progress(); }

std::optional<std::uint64_t> Reader::unread_bytes() const { return state_->stream->unread_bytes(); }

bool Reader::is_cut_off() const { return state_->stream->is_cut_off(); }

}  // namespace rowcast::log
