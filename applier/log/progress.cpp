#include "log/progress.hpp"

#include <fmt/format.h>

#include <map>

#include "base/error.hpp"
#include "base/terminal.hpp"
#include "base/words.hpp"

namespace rowcast::log {
namespace {

std::string_view base_name(std::string_view name) { return name.substr(0, name.rfind('.')); }

// A checkpoint is lines of key=value.
class StoredFields {
 public:
  explicit StoredFields(std::string_view stored) {
    for (const std::string_view line : split(stored, '\n')) {
      const std::size_t equals = line.find('=');
      if (equals != std::string_view::npos) fields_[line.substr(0, equals)] = line.substr(equals + 1);
    }
  }

  [[nodiscard]] bool has(std::string_view key) const { return fields_.contains(key); }
  [[nodiscard]] std::string_view text(std::string_view key) const {
    if (!has(key)) refuse(key);
    return fields_.at(key);
  }
  template <typename Number>
  [[nodiscard]] Number number(std::string_view key) const {
    return number_in<Number>(key, text(key));
  }
  template <typename Number>
  [[nodiscard]] static Number number_in(std::string_view key, std::string_view digits) {
    const auto value = parse_number<Number>(digits);
    if (!value) refuse(key);
    return *value;
  }

 private:
  [[noreturn]] static void refuse(std::string_view key) {
    throw Failure{fmt::format("the stored checkpoint is damaged: its '{}' cannot be read", key)};
  }
  std::map<std::string_view, std::string_view> fields_;
};

}  // namespace

std::optional<std::uint64_t> log_number(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? std::nullopt : parse_number<std::uint64_t>(name.substr(dot + 1));
}

std::string neighbour_log(const std::string& name, int step) {
  const std::string_view base = base_name(name);
  return fmt::format("{}.{:0{}}", base, log_number(name).value_or(0) + step, name.size() - base.size() - 1);
}

std::string to_string(const Place& place) {
  std::string text = fmt::format("{}:{}", place.file ? place.file->name : "?", place.start);
  if (!place.gtid.empty()) text += fmt::format(" (GTID {})", to_string(place.gtid));
  return text;
}

std::string skip_option(const Place& place) {
  return fmt::format("--skip-position {}:{}", place.file->name, place.start);
}

Progress Progress::at(std::string file, std::uint64_t offset) {
  Progress progress;
  progress.file_ = std::make_shared<const SourceFile>(SourceFile{std::move(file)});
  progress.offset_ = offset;
  progress.anonymous_ = progress.partial_ = true;
  return progress;
}

Progress Progress::after(GtidSet gtids) {
  Progress progress;
  progress.gtids_ = std::move(gtids);
  progress.mark_domains_ahead();
  return progress;
}

void Progress::mark_domains_ahead() {
  domains_ahead_.clear();
  for (const auto& entry : gtids_.domains()) domains_ahead_.push_back(entry.first);
}

Progress::Relation Progress::relate(const SourceFile& other) const {
  if (!file_) return Relation::unrelated;
  const bool from_option = file_->created == 0;
  if (from_option && file_->name == other.name) return Relation::same;
  if (!from_option && file_->server_id != other.server_id) return Relation::unrelated;

  const auto own_number = log_number(file_->name);
  const auto number = log_number(other.name);
  if (!own_number || !number) {
    // A relay log that does not name its source's log goes on with that of the relay log before it.
    const bool relayed = !file_->relay.empty() &&
                         (other.relay == file_->relay || log_number(other.relay) > log_number(file_->relay));
    if (relayed && other.created == file_->created) return Relation::same;
    if (!own_number && !file_->relay.empty() && other.relay.empty()) return Relation::unrelated;
    // Logs of one second look alike without their numbers, so GTIDs are the better guide.
    if (from_option || (goes_by_gtids() && !gtids_.empty())) return Relation::unrelated;
    if (other.created == file_->created) return Relation::same;
    return other.created < file_->created ? Relation::earlier : Relation::later;
  }
  if (*number == *own_number && other.created == file_->created) return Relation::same;
  if (*number == *own_number + 1) return Relation::next;
  if (base_name(other.name) != base_name(file_->name)) return Relation::unrelated;
  if (*number == *own_number) return Relation::same;
  return *number < *own_number ? Relation::earlier : Relation::later;
}

void Progress::move_to(const std::shared_ptr<const SourceFile>& file, std::uint64_t offset) {
  if (file != file_) {
    if (relate(*file) != Relation::same) sealed_end_ = 0;
    file_ = file;
  }
  offset_ = offset;
  closed_ = false;
}

void Progress::advance(const Place& place) {
  move_to(place.file, place.end);
  sealed_end_ = place.end;
  seal_ = place.seal;
  anonymous_ = place.gtid.empty();
  if (anonymous_) return;
  latest_ = place.gtid;
  gtids_.add(place.gtid);
  if (place.gtid.is_mariadb()) std::erase(domains_ahead_, place.gtid.domain);
}

std::string Progress::position() const { return file_ ? fmt::format("{}:{}", file_->name, offset_) : ""; }

std::string Progress::serialize() const {
  std::string stored =
      fmt::format("gtids={}\nlast_gtid={}\ndomains_ahead={}\nanonymous={:d}\npartial={:d}\n",
                  to_string(gtids_), latest_.empty() ? to_string(last_gtid_) : to_string(latest_),
                  fmt::join(domains_ahead_, ","), anonymous_, partial_);
  if (!file_) return stored;
  return stored + fmt::format(
                      "file={}\noffset={}\nclosed={:d}\nserver_id={}\ncreated={}\nrelay={}\n"
                      "sealed_end={}\nseal_size={}\nseal_crc={}\n",
                      printable(file_->name), offset_, closed_, file_->server_id, file_->created,
                      printable(file_->relay), sealed_end_, seal_.size, seal_.crc);
}

Progress Progress::deserialize(std::string_view stored) {
  const StoredFields fields{stored};
  Progress progress;
  progress.gtids_ = GtidSet::parse(fields.text("gtids"));
  progress.last_gtid_ = GtidSet::parse(fields.text("last_gtid"));
  for (const std::string_view domain : split(fields.text("domains_ahead"), ',')) {
    if (domain.empty()) continue;
    progress.domains_ahead_.push_back(StoredFields::number_in<std::uint32_t>("domains_ahead", domain));
  }
  progress.anonymous_ = fields.number<unsigned>("anonymous") != 0;
  progress.partial_ = fields.number<unsigned>("partial") != 0;
  if (!fields.has("file")) return progress;
  progress.file_ = std::make_shared<const SourceFile>(SourceFile{
      .name = std::string{fields.text("file")},
      .server_id = fields.number<std::uint32_t>("server_id"),
      .created = fields.number<std::uint32_t>("created"),
      .relay = std::string{fields.text("relay")},
  });
  progress.offset_ = fields.number<std::uint64_t>("offset");
  progress.closed_ = fields.number<unsigned>("closed") != 0;
  progress.sealed_end_ = fields.number<std::uint64_t>("sealed_end");
  progress.seal_ = {fields.number<std::uint32_t>("seal_size"), fields.number<std::uint32_t>("seal_crc")};
  return progress;
}

}  // namespace rowcast::log
