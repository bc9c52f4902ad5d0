#include "run/apply.hpp"

#include "replica/errors.hpp"
#include "run/dry_run.hpp"
#include "run/feeder.hpp"
#include "run/lanes.hpp"

namespace rowcast::run {
namespace {

log::Reader open_log(const Job& job, const replica::Stored& stored, const replica::Settings& settings) {
  log::ReaderOptions options{job.input, job.range, stored.progress,
                             log::GtidSet::parse(settings.executed_gtids)};
  options.transaction_bytes = Budget{job}.transaction_bytes;
  options.is_skipped = [&job](const log::Place& place) {
    return job.skips(place) || (job.is_done && job.is_done(place));
  };
  return log::Reader{options};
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

void rehearse(const Job& job, Summary& summary) {
  LossLog loss_log{job.loss_log};
  std::optional<client::Connection> control;
  if (job.replica) control.emplace(*job.replica);
  const replica::Settings settings = control ? replica::read_settings(*control) : replica::Settings{};
  const replica::Stored stored = control ? replica::read_stored(*control, job.channel) : replica::Stored{};
  refuse_half_written(stored, job.channel);
  summary.progress = stored.progress;
  ReplicaCatalog catalog = control ? ReplicaCatalog{*control} : ReplicaCatalog{job.replica_schema.value()};
  log::Reader reader = open_log(job, stored, settings);
  DryRun sink{Budget{job}, loss_log, summary};
  Feeder{job, stored, catalog, policy_of(job, settings), sink, reader, {}, summary}.run();
}

// For `rowcast status`. The operator is about to see the error itself, so one in storing it adds nothing.
void try_to_store(const Error& error, const replica::Checkpoint& checkpoint, client::Connection& control) {
  try {
    checkpoint.set_stop(
        control, fmt::format("{}{}{}", error.what(), error.advice().empty() ? "" : "\n", error.advice()));
  } catch (const Failure&) {
    return;
  }
}

}  // namespace

void apply_once(const Job& job, const Session& session, const client::Endpoint& endpoint,
                replica::Recorder& recorder, std::vector<replica::NativeChannel> rivals, Summary& summary) {
  client::Connection& control = session.control;
  LossLog loss_log{job.loss_log};
  const replica::Settings settings = replica::read_settings(control);
  const replica::Stored stored = replica::read_stored(control, job.channel);
  refuse_half_written(stored, job.channel);
  summary.progress = stored.progress;
  log::Reader reader = open_log(job, stored, settings);
  replica::StatementRunner statements{endpoint, control, recorder, stored.intent};
  ReplicaCatalog catalog{control};

  // The lanes use the feeder's bindings, so they must end first.
  std::optional<Feeder> feeder;
  Lanes lanes{{endpoint, settings, session.lease, recorder, loss_log, summary}, job};
  feeder
      .emplace(job, stored, catalog, policy_of(job, settings), lanes, reader,
               Feeder::Writing{&statements, &recorder, std::move(rivals)}, summary)
      .run();
}

void apply(const Job& job, Summary& summary) {
  if (job.dry_run) return rehearse(job, summary);
  with_session(job, summary, [&](const Session& session) {
    client::Connection& control = session.control;
    auto rivals =
        replica::read_native_channels_if_allowed(control).value_or(std::vector<replica::NativeChannel>{});
    replica::Checkpoint checkpoint{control, job.channel, session.holder};
    replica::Recorder recorder{checkpoint};
    try {
      apply_once(job, session, control.endpoint(), recorder, std::move(rivals), summary);
    } catch (const Error& error) {
      if (!may_pass(error, job)) try_to_store(error, checkpoint, control);
      throw;
    }
  });
}

}  // namespace rowcast::run
