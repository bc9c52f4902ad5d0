#include "run/apply.hpp"

#include <algorithm>
#include <thread>

#include "base/interrupt.hpp"
#include "base/terminal.hpp"
#include "replica/errors.hpp"
#include "run/dry_run.hpp"
#include "run/feeder.hpp"
#include "run/lanes.hpp"

namespace rowcast::run {
namespace {

using namespace std::chrono_literals;

constexpr auto first_pause = 50ms;
constexpr auto longest_pause = 2s;
constexpr auto patience = 60s;  // without --follow, how long a run may fail to advance

log::Reader open_log(const Job& job, const replica::Stored& stored, const replica::Settings& settings) {
  log::ReaderOptions options{job.input, job.range, stored.progress,
                             log::GtidSet::parse(settings.executed_gtids)};
  options.transaction_bytes = Budget{job}.transaction_bytes;
  return log::Reader{std::move(options)};
}

typeconv::Policy policy_of(const Job& job, const replica::Settings& settings) {
  // MariaDB's variable has modes that are about its own applier alone.
  typeconv::Policy own;
  for (const auto& [mode, flag] : {std::pair{"ALL_LOSSY", &own.all_lossy},
                                   {"ALL_NON_LOSSY", &own.all_non_lossy},
                                   {"ALL_SIGNED", &own.all_signed},
                                   {"ALL_UNSIGNED", &own.all_unsigned}}) {
    *flag = settings.type_conversions.find(mode) != std::string::npos;
  }
  return job.policy.value_or(own);
}

void refuse_half_written(const replica::Stored& stored, const std::string& channel) {
  if (!stored.intent || stored.intent->kind != replica::Intent::Kind::non_transactional) return;
  throw Stop{
      fmt::format(
          "at {}: an earlier run ended while writing the non-transactional table {}, which may hold part of "
          "that transaction",
          stored.intent->place, stored.intent->detail),
      fmt::format("put the table back as it was before the transaction, then UPDATE rowcast.checkpoint SET "
                  "intent = NULL "
                  "WHERE channel = {}, and run again",
                  schema::quote_text(channel))};
}

void rehearse(const Job& job, LossLog& loss_log, Summary& summary) {
  std::optional<client::Connection> control;
  if (job.replica) control.emplace(*job.replica);
  const replica::Settings settings = control ? replica::read_settings(*control) : replica::Settings{};
  const replica::Stored stored = control ? replica::read_stored(*control, job.channel) : replica::Stored{};
  refuse_half_written(stored, job.channel);
  summary.progress = stored.progress;
  ReplicaCatalog catalog = control ? ReplicaCatalog{*control} : ReplicaCatalog{job.replica_schema.value()};
  log::Reader reader = open_log(job, stored, settings);
  DryRun sink{Budget{job}, loss_log, summary};
  Feeder{job, stored, catalog, policy_of(job, settings), sink, nullptr, summary}.run(reader);
}

// One connection's life: everything is read afresh, so this is also how a run recovers.
void apply_from_checkpoint(const Job& job, const client::Endpoint& endpoint, client::Connection& control,
                           replica::Lease& lease, LossLog& loss_log, Summary& summary) {
  const replica::Settings settings = replica::read_settings(control);
  replica::require_safe(settings);
  replica::Checkpoint checkpoint{control, job.channel, lease};
  const replica::Stored stored = replica::read_stored(control, job.channel);
  refuse_half_written(stored, job.channel);
  summary.progress = stored.progress;
  log::Reader reader = open_log(job, stored, settings);
  replica::StatementRunner statements{endpoint, control, checkpoint, stored.intent};
  ReplicaCatalog catalog{control};

  // The lanes use the feeder's bindings, so they must end first.
  std::optional<Feeder> feeder;
  Lanes lanes{{endpoint, settings, checkpoint, loss_log, summary}, job};
  feeder.emplace(job, stored, catalog, policy_of(job, settings), lanes, &statements, summary).run(reader);
}

bool may_pass(const Failure& failure) {
  const auto* from_server = dynamic_cast<const client::ServerError*>(&failure);
  return (from_server != nullptr && from_server->is_disconnect()) ||
         dynamic_cast<const replica::DefinitionChanged*>(&failure) != nullptr;
}

}  // namespace

void apply(const Job& job, Summary& summary) {
  LossLog loss_log{job.loss_log};
  if (job.dry_run) return rehearse(job, loss_log, summary);

  const client::Endpoint& endpoint = job.replica.value();
  const bool can_read_again = std::ranges::count(job.input.paths, "-") == 0;
  // A replica that cannot be reached at the start is more likely a mistake than an outage.
  std::optional<client::Connection> control{std::in_place, endpoint};
  replica::Lease lease;
  std::chrono::milliseconds pause = first_pause;
  std::optional<std::chrono::steady_clock::time_point> failing_since;
  while (!interrupted()) {
    const std::uint64_t done_before = summary.tally.transactions;
    try {
      if (!control) control.emplace(endpoint);
      return apply_from_checkpoint(job, endpoint, *control, lease, loss_log, summary);
    } catch (const Failure& failure) {
      const auto now = std::chrono::steady_clock::now();
      if (!failing_since || summary.tally.transactions != done_before) {
        failing_since = now;
        pause = first_pause;
      }
      if (!may_pass(failure) || !can_read_again || (!job.input.follow && now - *failing_since > patience))
        throw;
      warn(fmt::format("{}; going on from the stored position", failure.what()));
    }
    control.reset();
    std::this_thread::sleep_for(pause);
    pause = std::min<std::chrono::milliseconds>(2 * pause, longest_pause);
  }
}

}  // namespace rowcast::run
