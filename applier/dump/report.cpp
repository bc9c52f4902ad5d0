#include "dump/report.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <ctime>
#include <system_error>

#include "base/error.hpp"

namespace rowcast::dump {
namespace {

constexpr std::size_t output_bytes = std::size_t{64} << 10;
constexpr std::size_t spool_step_bytes = std::size_t{1} << 20;

class Writer {
 public:
  explicit Writer(Report& report) : report_{report} { std::signal(SIGPIPE, SIG_IGN); }

  void run(log::Reader& reader) {
    log::Transaction transaction;
    std::chrono::milliseconds patience{0};
    while (!closed_) {
      arena_.clear();
      const log::Reader::Result result = reader.next(transaction, arena_, patience);
      if (result == log::Reader::Result::end) break;
      // What came down a pipe so far is shown before the wait for more.
      const bool idle = result == log::Reader::Result::idle;
      patience = std::chrono::milliseconds{idle ? 1000 : 0};
      idle ? flush() : write(transaction);
    }
    report_.finish(out_);
  }

  // Leaves out a line that damage cut short.
  void flush() {
    typeconv::Bytes lines = typeconv::view(out_);
    lines = lines.substr(0, lines.rfind('\n') + 1);
    out_.clear();
    while (!lines.empty() && !closed_) {
      const ssize_t written = ::write(STDOUT_FILENO, lines.data(), lines.size());
      closed_ = written < 0;
      if (closed_ && errno != EPIPE)
        throw Failure{"cannot write the output: " + std::generic_category().message(errno)};
      if (!closed_) lines.remove_prefix(written);
    }
  }

 private:
  void write(log::Transaction& transaction) {
    report_.begin(transaction, out_);
    write_events(transaction);
    for (std::uint64_t offset = 0; transaction.spool && offset < transaction.spool->size() && !closed_;) {
      arena_.clear();
      transaction.events.clear();
      offset = transaction.spool->read_events(offset, spool_step_bytes, arena_, transaction.events);
      write_events(transaction);
    }
    report_.end(transaction);
    if (out_.size() >= output_bytes) flush();
  }

  void write_events(const log::Transaction& transaction) {
    for (const log::RowsEvent& event : transaction.events) {
      try {
        report_.add(transaction, event, out_);
      } catch (const typeconv::DamagedValue& damage) {
        throw Failure{fmt::format("{} at offset {}, table {}: {}", transaction.place.file->name, event.offset,
                                  to_string(transaction.tables[event.table]->table.name), damage.what())};
      }
      if (out_.size() >= output_bytes) flush();
    }
  }

  Report& report_;
  Arena arena_;
  Buffer out_;
  bool closed_ = false;
};

}  // namespace

void write_report(log::Reader& reader, Report& report) {
  Writer writer{report};
  try {
    writer.run(reader);
  } catch (const Error&) {
    writer.flush();
    throw;
  }
  writer.flush();
}

}  // namespace rowcast::dump
