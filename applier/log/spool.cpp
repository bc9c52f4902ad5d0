#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "base/error.hpp"
#include "log/event.hpp"
#include "log/table_map.hpp"
#include "log/transaction.hpp"

namespace rowcast::log {
namespace {

constexpr std::size_t most_tail_bytes = std::size_t{1} << 20;
constexpr std::uint8_t table_record = 3;  // after the kinds of change

[[noreturn]] void fail_on_file() {
  throw Failure{
      "cannot keep a large transaction in a temporary file: " + std::generic_category().message(errno),
      "make room in the folder for temporary files, or name another in TMPDIR"};
}

[[noreturn]] void fail_on_record() { throw Failure{"the stored events of a transaction are damaged"}; }

std::size_t images_of(ChangeKind kind) { return kind == ChangeKind::update ? 2 : 1; }

}  // namespace

// An event's record is followed by its bitmaps and rows, a table's by its logged map. Replicas store this.
struct Spool::Record {
  std::uint64_t offset = 0;
  std::uint32_t size = 0;  // of what follows
  std::uint32_t table_or_version = 0;
  std::uint32_t timestamp = 0;
  std::uint32_t bitmap_bytes = 0;
  std::uint8_t kind = 0;
  std::uint8_t flavor = 0;
  std::uint8_t foreign_key_checks = 0;
  std::uint8_t check_constraints = 0;
  std::uint16_t partial_json = 0;
  std::uint8_t logs_cascades = 0;
  std::uint8_t ends_statement = 0;

  [[nodiscard]] Bytes bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};

Spool::~Spool() {
  if (file_ >= 0) close(file_);
}

std::uint64_t Spool::size_of(const RowsEvent& event) {
  static_assert(std::has_unique_object_representations_v<Record>);
  return sizeof(Record) + images_of(event.kind) * event.bitmap_bytes + event.rows.size();
}

void Spool::append(const RowsEvent& event) {
  append_raw(Record{.offset = event.offset,
                    .size = static_cast<std::uint32_t>(size_of(event) - sizeof(Record)),
                    .table_or_version = event.table,
                    .timestamp = event.timestamp,
                    .bitmap_bytes = event.bitmap_bytes,
                    .kind = static_cast<std::uint8_t>(event.kind),
                    .foreign_key_checks = event.foreign_key_checks,
                    .check_constraints = event.check_constraints,
                    .partial_json = event.partial_json,
                    .logs_cascades = event.logs_cascades,
                    .ends_statement = event.ends_statement}
                 .bytes());
  for (const char* columns : {event.before_columns, event.after_columns}) {
    if (columns != nullptr) append_raw({columns, event.bitmap_bytes});
  }
  append_raw(event.rows);
}

void Spool::append(const TableMap& table) {
  append_raw(Record{.size = static_cast<std::uint32_t>(table.logged.size()),
                    .table_or_version = table.version.number,
                    .kind = table_record,
                    .flavor = static_cast<std::uint8_t>(table.version.flavor)}
                 .bytes());
  append_raw(table.logged);
}

void Spool::append_raw(Bytes bytes) {
  if (tail_.size() + bytes.size() <= most_tail_bytes) {
    tail_ += bytes;
    return;
  }
  write(tail_);
  tail_.clear();
  write(bytes);
}

void Spool::write(Bytes bytes) {
  if (file_ < 0) {
    std::error_code error;
    std::string path = std::filesystem::temp_directory_path(error) / "rowcast-XXXXXX";
    errno = error.value();
    if (error || (file_ = mkstemp(path.data())) < 0) fail_on_file();
    unlink(path.c_str());
  }
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file_, bytes.data(), bytes.size(), static_cast<off_t>(file_bytes_));
    if (written <= 0) fail_on_file();
    file_bytes_ += written;
    bytes.remove_prefix(written);
  }
}

void Spool::truncate(std::uint64_t size) {
  file_bytes_ = std::min(file_bytes_, size);
  tail_.resize(size - file_bytes_);
}

void Spool::read(std::uint64_t offset, std::size_t bytes, char* target) const {
  if (offset + bytes > size()) fail_on_record();
  while (bytes > 0 && offset < file_bytes_) {
    const ssize_t got =
        pread(file_, target, std::min(bytes, file_bytes_ - offset), static_cast<off_t>(offset));
    if (got <= 0) fail_on_file();
    offset += got;
    target += got;
    bytes -= got;
  }
  if (bytes > 0) tail_.copy(target, bytes, offset - file_bytes_);
}

std::string Spool::read_raw(std::uint64_t offset, std::size_t bytes) const {
  std::string raw(std::min(bytes, size() - std::min(offset, size())), '\0');
  if (!raw.empty()) read(offset, raw.size(), raw.data());
  return raw;
}

Spool::Record Spool::read_record(std::uint64_t offset) const {
  Record record;
  read(offset, sizeof record, reinterpret_cast<char*>(&record));
  if (record.kind > table_record || record.size > size() - offset - sizeof record ||
      images_of(static_cast<ChangeKind>(record.kind)) * record.bitmap_bytes > record.size) {
    fail_on_record();
  }
  return record;
}

std::uint64_t Spool::read_events(std::uint64_t offset, std::size_t bytes, Arena& arena,
                                 std::vector<RowsEvent>& events) const {
  for (std::size_t grown = 0; offset < size() && grown < std::max<std::size_t>(bytes, 1);) {
    const Record record = read_record(offset);
    if (record.kind == table_record) return size();  // they come last
    char* const data = arena.allocate(record.size);
    read(offset + sizeof record, record.size, data);
    offset += sizeof record + record.size;
    grown += sizeof(RowsEvent) + record.size;

    RowsEvent& event = events.emplace_back(RowsEvent{.table = record.table_or_version,
                                                     .timestamp = record.timestamp,
                                                     .offset = record.offset,
                                                     .kind = static_cast<ChangeKind>(record.kind),
                                                     .foreign_key_checks = record.foreign_key_checks != 0,
                                                     .check_constraints = record.check_constraints != 0,
                                                     .partial_json = record.partial_json != 0,
                                                     .logs_cascades = record.logs_cascades != 0,
                                                     .ends_statement = record.ends_statement != 0,
                                                     .bitmap_bytes = record.bitmap_bytes});
    Cursor cursor{{data, record.size}};
    if (event.kind != ChangeKind::insert) event.before_columns = cursor.take(record.bitmap_bytes).data();
    if (event.kind != ChangeKind::erase) event.after_columns = cursor.take(record.bitmap_bytes).data();
    event.rows = cursor.rest();
  }
  return offset;
}

std::vector<std::shared_ptr<const TableMap>> Spool::read_tables() const {
  std::vector<std::shared_ptr<const TableMap>> tables;
  std::size_t needed = 0;
  for (std::uint64_t offset = 0; offset < size();) {
    const Record record = read_record(offset);
    if (record.kind == table_record) {
      tables.push_back(
          parse_table_map(read_raw(offset + sizeof record, record.size),
                          {static_cast<schema::Flavor>(record.flavor), record.table_or_version}));
    } else {
      needed = std::max(needed, std::size_t{record.table_or_version} + 1);
    }
    offset += sizeof record + record.size;
  }
  if (tables.size() < needed) fail_on_record();
  return tables;
}

void restore_prepared(const std::shared_ptr<const Spool>& prepared, std::size_t most_bytes, Arena& arena,
                      Transaction& commit) {
  commit.tables = prepared->read_tables();
  commit.events.clear();
  commit.spool = prepared->size() > most_bytes ? prepared : nullptr;
  if (!commit.spool) prepared->read_events(0, SIZE_MAX, arena, commit.events);
}

}  // namespace rowcast::log
