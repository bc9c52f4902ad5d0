#include "replica/native_channel.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/words.hpp"
#include "replica/errors.hpp"

namespace rowcast::replica {

NativeChannel::NativeChannel(const client::Record& status) {
  for (const auto& [column, value] : status)
    status_[boost::replace_all_copy(boost::replace_all_copy(column, "Master", "Source"), "Slave",
                                    "Replica")] = value;
}

std::string NativeChannel::operator[](std::string_view column) const {
  const auto found = status_.find(column);
  return found == status_.end() ? std::string{} : found->second;
}

std::uint64_t NativeChannel::number(std::string_view column) const {
  return parse_number<std::uint64_t>((*this)[column]).value_or(0);
}

plan::Filter NativeChannel::filter() const {
  using enum plan::Filter::Rule;
  plan::Filter filter{true};
  for (const auto& [column, rule] : {std::pair{"Do_DB", do_db},
                                     {"Ignore_DB", ignore_db},
                                     {"Do_Table", do_table},
                                     {"Ignore_Table", ignore_table},
                                     {"Wild_Do_Table", wild_do_table},
                                     {"Wild_Ignore_Table", wild_ignore_table},
                                     {"Rewrite_DB", rewrite_db}}) {
    std::string list = (*this)[std::string{"Replicate_"} + column];
    // MySQL shows (a,b),(c,d) where MariaDB shows a->b,c->d.
    if (rule == rewrite_db && list.starts_with('(')) {
      list = boost::replace_all_copy(list.substr(1, list.size() - 2), ",", "->");
      boost::replace_all(list, ")->(", ",");
    }
    for (const std::string_view value : split(list, ',')) {
      if (!value.empty()) filter.add(rule, value);
    }
  }
  return filter;
}

bool NativeChannel::may_receive(const log::Place& place) const {
  const std::uint64_t source_id = number("Source_Server_Id");
  if (source_id != 0 && (source_id == place.file->server_id || source_id == place.origin_id)) return true;
  log::GtidSet own;
  own.add(place.gtid);
  const std::string uuid = (*this)["Source_UUID"];
  if (!place.gtid.is_mariadb()) {
    const log::GtidSet seen = log::GtidSet::parse((*this)["Retrieved_Gtid_Set"]);
    if (seen.shares_source(own) || (!uuid.empty() && to_string(place.gtid).starts_with(uuid))) return true;
  } else if (log::GtidSet::parse((*this)["Gtid_IO_Pos"]).shares_source(own)) {
    return true;
  }
  // After a restart a channel knows its source's UUID, but not its id.
  return source_id == 0 && (uuid.empty() || place.gtid.empty());
}

std::vector<NativeChannel> read_native_channels(client::Connection& replica) {
  const schema::ServerVersion version = replica.version();
  std::vector<NativeChannel> channels;
  for (const client::Record& status : replica.records(
           version.is_mariadb() ? "SHOW ALL SLAVES STATUS" : in_words_of(version, "SHOW REPLICA STATUS"))) {
    NativeChannel channel{status};
    if (!channel.name().starts_with("group_replication_")) channels.push_back(std::move(channel));
  }
  return channels;
}

std::optional<std::vector<NativeChannel>> read_native_channels_if_allowed(client::Connection& replica) {
  try {
    return read_native_channels(replica);
  } catch (const client::ServerError& error) {
    if (error.is_disconnect()) throw;
    return std::nullopt;
  }
}

std::string in_words_of(schema::ServerVersion version, std::string statement) {
  if (version.is_mysql_from(80023)) return statement;
  boost::replace_all(statement, "REPLICATION SOURCE", "MASTER");
  boost::replace_all(statement, " REPLICA", " SLAVE");
  boost::replace_all(statement, " SOURCE_", " MASTER_");
  return statement;
}

}  // namespace rowcast::replica
