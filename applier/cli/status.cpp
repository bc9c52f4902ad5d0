#include "replica/status.hpp"

#include "base/interrupt.hpp"
#include "base/terminal.hpp"
#include "base/words.hpp"
#include "catch_up/guard.hpp"
#include "cli/access.hpp"
#include "cli/commands.hpp"
#include "replica/settings.hpp"

namespace rowcast::cli {
namespace {

using replica::ChannelStatus;
using replica::NativeChannel;
using replica::Status;

Syntax status_syntax() {
  using enum Option::Takes;
  return {R"(Usage: rowcast status --replica URL [OPTIONS]

Shows how far each channel has got, who is applying it, and why it last stopped. It writes nothing.

Example:
  rowcast status --replica mysql://dba@replica --wait-for "$source_gtids" --timeout 30)",
          {{"Options",
            {
                {"replica", one, "URL", "mysql://user[:password]@host[:port]"},
                {"channel", one, "NAME", "show only this channel"},
                {"format", one, "text|json", "the form of the result"},
                {"wait-for", one, "GTIDS", "first wait until the replica has these transactions"},
                {"timeout", one, "SECONDS", "exit with 1 if that takes longer"},
            }},
           access_options()}};
}

std::string state_of(const NativeChannel& channel) {
  if (catch_up::Guard::of_delay(channel.number("SQL_Delay"))) return "held by catch-up";
  return channel.is_applying() ? "running" : "stopped";
}

std::string as_text(const Status& status) {
  std::string text;
  const auto line = [&](std::string_view label, std::string_view value) {
    if (!value.empty()) text += fmt::format("  {:11}{}\n", label, printable(value));
  };
  for (const ChannelStatus& channel : status.channels) {
    const log::Progress progress = channel.progress.value_or(log::Progress{});
    text += fmt::format("Channel {}: {}\n", printable(channel.channel),
                        channel.lease.session ? "running"
                        : channel.stop        ? "stopped"
                                              : "not running");
    if (channel.lease.session)
      line("lease", fmt::format("{}, connection {}", channel.holder, *channel.lease.session));
    line("position", progress.position());
    line("gtids", to_string(progress.gtids()));
    if (const std::optional<double> lag = channel.lag_seconds()) {
      line("lag", duration_text(*lag) + (channel.source_time ? "; the last transaction is from " +
                                                                   utc_text(*channel.source_time)
                                                             : ""));
    }
    for (const std::string& place : channel.skipped) line("skipped", place);
    if (channel.intent) line("under way", channel.intent->place);
    if (!channel.stop) continue;
    const std::size_t end = std::min(channel.stop->rfind('\n'), channel.stop->size() - 1);
    line("last stop", fmt::format("{}, {}", utc_text(channel.stop_time.value_or(0)),
                                  trim(channel.stop->substr(0, end + 1))));
    line("next", channel.stop->substr(end + 1));
  }
  if (status.channels.empty()) text += "rowcast has no channel on this replica.\n";
  text += "Replica\n";
  line("gtids", status.own_gtids.empty() ? "none" : to_string(status.own_gtids));
  for (const NativeChannel& channel : status.native_channels)
    line("native", fmt::format("channel '{}' from {}:{}: {}", channel.name(), channel["Source_Host"],
                               channel["Source_Port"], state_of(channel)));
  return text;
}

std::string as_json(const Status& status) {
  std::vector<JsonObject> channels;
  for (const ChannelStatus& channel : status.channels) {
    const log::Progress progress = channel.progress.value_or(log::Progress{});
    std::optional<JsonObject> lease;
    if (channel.lease.session)
      lease.emplace().add("holder", channel.holder).add_json("connection", *channel.lease.session);
    std::optional<JsonObject> stop;
    if (channel.stop)
      stop.emplace().add("time", utc_text(channel.stop_time.value_or(0))).add("message", *channel.stop);
    channels.push_back(JsonObject{}
                           .add("channel", channel.channel)
                           .add("position", progress.position())
                           .add("gtids", to_string(progress.gtids()))
                           .add("lag_seconds", channel.lag_seconds())
                           .add("source_time", channel.source_time
                                                   ? std::optional{utc_text(*channel.source_time)}
                                                   : std::nullopt)
                           .add("lease", lease)
                           .add("last_stop", stop)
                           .add("skipped", channel.skipped));
  }
  std::vector<JsonObject> native;
  for (const NativeChannel& channel : status.native_channels)
    native.push_back(JsonObject{}.add("channel", channel.name()).add("state", state_of(channel)));
  return JsonObject{}
             .add("channels", channels)
             .add("replica_gtids", to_string(status.own_gtids))
             .add("native_channels", native)
             .str() +
         "\n";
}

int status(const Options& options) {
  using std::chrono::steady_clock;
  const bool is_json = options.choice("format", {"text", "json"}) == 1;
  const log::GtidSet wanted = log::GtidSet::parse(options.text("wait-for"));
  // An empty set is most likely a shell variable that was not set, and a cut-over must not take it for
  // success.
  if (options.has("wait-for") && wanted.empty()) throw Failure{"--wait-for is empty"};
  if (options.has("timeout") && wanted.empty()) throw Failure{"--timeout needs --wait-for"};
  const steady_clock::time_point deadline =
      steady_clock::now() + std::chrono::seconds{options.number("timeout", 0, INT32_MAX).value_or(INT32_MAX)};
  const std::optional<std::string> channel =
      options.has("channel") ? std::optional{options.text("channel")} : std::nullopt;
  const auto server =
      replica::connect_writable(read_endpoint(options.required("replica"), "replica", options));

  Status now = replica::read_status(*server, channel);
  for (; !now.has(wanted) && steady_clock::now() < deadline; now = replica::read_status(*server, channel))
    pause_for(std::chrono::milliseconds{20});
  fmt::print("{}", is_json ? as_json(now) : as_text(now));
  if (!now.has(wanted))
    throw Stop{fmt::format("after {} s the replica does not have all of {}", options.text("timeout"),
                           to_string(wanted))};
  return exit_done;
}

}  // namespace

Command status_command() {
  return {"status", "show a replica's position, lag and last stop", status_syntax(), status};
}

}  // namespace rowcast::cli
