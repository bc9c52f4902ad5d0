#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "base/terminal.hpp"
#include "check/compare.hpp"
#include "check/formats.hpp"
#include "check/migration.hpp"
#include "check/places.hpp"
#include "cli/access.hpp"
#include "cli/commands.hpp"
#include "cli/schema_input.hpp"
#include "client/connection.hpp"
#include "schema/server_catalog.hpp"
#include "typeconv/time_zone.hpp"

namespace rowcast::cli {
namespace {

using namespace rowcast::check;
using Takes = Option::Takes;

Syntax check_syntax() {
  return {
      "Usage: rowcast check --source SCHEMA [--replica SCHEMA] [--migration SQL...] [OPTIONS]\n\n"
      "Tells what replication does with tables that differ, or with each step of a migration.\n"
      "SCHEMA is an SQL file, a folder of them, or mysql://user[:password]@host[:port].\n\n"
      "Example:\n  rowcast check --source schema.sql --migration V7__widen_ids.sql --for mysql",
      {{"Options",
        {
            {"source", Takes::one, "SCHEMA", "the source's tables, before the migration"},
            {"replica", Takes::one, "SCHEMA", "the replica's tables (default: the source's)"},
            {"migration", Takes::several, "SQL...", "files or folders; each file is a step"},
            {"for", Takes::one, "APPLIER", "rowcast (default), or the native applier of mysql or mariadb"},
            {"slave-type-conversions,replica-type-conversions", Takes::one, "MODES",
             "the conversions that are allowed (default: a live replica's own, else none)"},
            {"match-columns", Takes::one, "HOW", "name (default) or position, as for apply"},
            {"rename-column", Takes::repeated, "DB.TABLE.OLD=NEW", "as for apply"},
            {"rollout", Takes::one, "ORDER",
             "the order that decides the exit code: either (default), replica-first or source-first"},
            {"ddl", Takes::one, "WHAT",
             "apply (default), or skip if the source's copy of a step never runs on the replica"},
            {"since", Takes::one, "STEP", "the first step to judge, such as V7"},
            {"fail-on", Takes::one, "LEVEL",
             "the mildest finding that fails: any, hazard, loses, stops (default), refuses, corrupts or "
             "never"},
            {"format", Takes::one, "FORMAT", "text (default), json, junit or github"},
        }},
       schema_options(),
       access_options()}};
}

// The source or the replica.
struct Side {
  std::string input;
  std::unique_ptr<client::Connection> server;
  schema::Catalog catalog;
  Places places;

  Side(std::string url_or_path, const std::string& side, const Options& options)
      : input{std::move(url_or_path)} {
    if (client::is_url(input))
      server = std::make_unique<client::Connection>(read_endpoint(input, side, options));
  }

  // A folder that holds the migration too is read up to the migration's first step.
  void load(const schema::SqlSession& session, const std::vector<std::string>& steps) {
    if (server) {
      catalog = session.database.empty() ? schema::read_catalog(*server)
                                         : schema::read_catalog(*server, {session.database});
      return;
    }
    std::vector<std::string> files =
        input.empty() ? std::vector<std::string>{} : schema::list_sql_files({input});
    const auto first_step = std::ranges::find_if(files, [&](const std::string& file) {
      std::error_code missing;
      return !steps.empty() && std::filesystem::equivalent(file, steps[0], missing);
    });
    files.erase(first_step, files.end());
    catalog = schema::read_schema_files(
        files, session, [this](const schema::Statement& statement, const schema::ScriptText& text) {
          places.record(statement, text);
        });
  }

  [[nodiscard]] std::set<std::string> databases() const {
    std::set<std::string> names;
    for (const auto& [name, table] : catalog.tables) {
      if (!schema::is_system_database(name.database)) names.insert(name.database);
    }
    if (!names.empty()) return names;
    for (const auto& [name, collation] : catalog.database_collations) names.insert(name);
    return names;
  }

  // Files that name no database are about the only one that the other side has.
  void adopt_database(const Side& other) {
    const std::set<std::string> names = other.databases();
    if (!databases().contains("") || names.empty() || names.contains("")) return;
    if (names.size() > 1)
      throw Failure{fmt::format("{} names no database, and the other side has several", input),
                    "add --database"};
    const std::string& database = *names.begin();
    std::map<schema::TableName, schema::Table> tables;
    for (auto& [name, table] : catalog.tables) {
      if (name.database.empty()) table.name.database = database;
      for (schema::ForeignKey& key : table.foreign_keys) {
        if (key.parent.database.empty()) key.parent.database = database;
      }
      const schema::TableName adopted = table.name;
      tables.emplace(adopted, std::move(table));
    }
    catalog.tables = std::move(tables);
    places.rename_database("", database);
  }
};

class Check {
 public:
  explicit Check(const Options& options)
      : options_{options},
        native_flavor_{read_flavor(options)},
        rollout_{read_rollout(options)},
        source_{options.has("migration") ? options.text("source") : options.required("source"), "source",
                options},
        replica_{options.text("replica"), "replica", options} {
    if (!options.has("replica") && !options.has("migration")) {
      throw Failure{"there is nothing to compare the source with", "add --replica or --migration"};
    }
  }

  Report run() {
    const std::vector<std::string> files = schema::list_sql_files(options_.all("migration"));
    load(files);
    const Applier applier = read_applier();
    if (options_.has("replica")) compare_sides(applier);
    if (!files.empty()) judge_migration(files, applier);
    report_.table_count = source_.catalog.tables.size();
    return std::move(report_);
  }

 private:
  static std::optional<schema::Flavor> read_flavor(const Options& options) {
    const std::optional<schema::Flavor> flavors[] = {std::nullopt, schema::Flavor::mysql,
                                                     schema::Flavor::mariadb};
    return flavors[options.choice("for", {"rowcast", "mysql", "mariadb"})];
  }

  static Rollout read_rollout(const Options& options) {
    using enum Severity;
    constexpr std::optional<Order> orders[] = {std::nullopt, Order::replica_first, Order::source_first};
    constexpr Severity levels[] = {stops, difference, difference, hazard, loses, refuses, corrupts, never};
    for (const char* name : {"rollout", "since"}) {
      if (options.has(name) && !options.has("migration"))
        throw Failure{fmt::format("--{} needs --migration", name)};
    }
    return {orders[options.choice("rollout", {"either", "replica-first", "source-first"})],
            options.choice("ddl", {"apply", "skip"}) == 1,
            levels[options.choice(
                "fail-on", {"stops", "any", "exact", "hazard", "loses", "refuses", "corrupts", "never"})]};
  }

  void load(const std::vector<std::string>& steps) {
    session_ = schema_session(options_);
    if (!session_.version_is_given && (source_.server || replica_.server)) {
      session_.version = (source_.server ? source_.server : replica_.server)->version();
    } else if (!session_.version_is_given && native_flavor_ == schema::Flavor::mariadb) {
      session_.version = usual_version(schema::Flavor::mariadb);
    }
    source_.load(session_, steps);
    if (source_.catalog.tables.empty() && steps.empty()) {
      throw Failure{"the source has no tables to check", source_.server
                                                             ? "check --database and the account's privileges"
                                                             : "give a file with CREATE TABLE statements"};
    }
    session_.version = source_.catalog.version;
    if (!options_.has("replica")) {
      replica_.catalog = source_.catalog;
      return;
    }
    replica_.load(session_, steps);
    source_.adopt_database(replica_);
    replica_.adopt_database(source_);
  }

  static schema::ServerVersion usual_version(schema::Flavor flavor) {
    return flavor == schema::Flavor::mariadb ? schema::ServerVersion{flavor, 101100}
                                             : schema::ServerVersion{};
  }

  Applier read_applier() try {
    Applier applier{.native = native_flavor_.has_value(),
                    .target = {replica_.catalog.version},
                    .source_version = source_.catalog.version};
    if (native_flavor_ && applier.target.version.flavor != *native_flavor_)
      applier.target.version = usual_version(*native_flavor_);
    std::string modes = options_.text("slave-type-conversions");
    if (client::Connection* server = replica_.server.get()) {
      if (!options_.has("slave-type-conversions")) {
        const std::string_view prefix = server->version().is_mysql_from(80026) ? "replica" : "slave";
        modes = server->query(fmt::format("SELECT @@GLOBAL.{}_type_conversions", prefix))
                    .at(0)
                    .at(0)
                    .value_or("");
      }
      applier.target.time_zone = [server,
                                  zone = std::make_shared<std::shared_ptr<const typeconv::TimeZone>>()] {
        return *zone ? *zone : *zone = typeconv::read_time_zone(*server);
      };
    }
    applier.policy = typeconv::parse_policy(modes);
    if (applier.native && applier.policy.if_value_fits)
      throw Failure{"only rowcast has the mode IF_VALUE_FITS", "leave out --for, or that mode"};
    applier.pairing.by_position = options_.choice("match-columns", {"name", "position"}) == 1;
    for (const std::string& rename : options_.all("rename-column"))
      applier.pairing.renames.push_back(typeconv::parse_column_rename(rename));
    return applier;
  } catch (const std::invalid_argument& error) {
    throw Failure{error.what()};
  }

  void compare_sides(const Applier& applier) {
    report_.findings = compare_catalogs(source_.catalog, replica_.catalog, applier);
    for (Finding& finding : report_.findings) {
      std::optional<Place> place = replica_.places.of_column(finding.table, finding.column);
      if (!place) place = source_.places.of_column(finding.table, finding.column);
      if (!place) place = replica_.places.of_table(finding.table);
      finding.place = place.value_or(Place{});
      finding.fails = finding.severity() >= rollout_.fail_on;
    }
  }

  void judge_migration(const std::vector<std::string>& files, const Applier& applier) {
    if (const std::set<std::string> names = source_.databases();
        session_.database.empty() && names.size() == 1)
      session_.database = *names.begin();
    const std::size_t first = options_.has("since") ? find_step(files, options_.text("since")) : 0;
    const std::vector<MigrationStep> steps = read_migration(files, session_);
    if (first > 0) {
      catch_up(source_.catalog, {steps.data(), first});
      catch_up(replica_.catalog, {steps.data(), first});
    }
    for (std::size_t i = first; i < steps.size(); ++i)
      judge_step(steps[i], source_.catalog, replica_.catalog, applier, rollout_, report_);
  }

  // A schema that cannot take the steps before --since has had them already.
  void catch_up(schema::Catalog& catalog, std::span<const MigrationStep> earlier) {
    try {
      schema::Catalog later = catalog;
      for (const MigrationStep& step : earlier) run_step(step, later);
      catalog = std::move(later);
    } catch (const schema::SqlError& error) {
      if (&catalog == &source_.catalog)
        inform(fmt::format("the source is taken to have had the steps before --since ({})", error.what()));
    }
  }

  const Options& options_;
  std::optional<schema::Flavor> native_flavor_;
  Rollout rollout_;
  Side source_;
  Side replica_;
  schema::SqlSession session_;
  Report report_;
};

std::string format_for_terminal(const Report& report) {
  const char* no_colour = std::getenv("NO_COLOR");
  return format_text(report, isatty(STDOUT_FILENO) == 1 && (no_colour == nullptr || *no_colour == '\0'));
}

int check(const Options& options) {
  constexpr std::string (*formats[])(const Report&) = {format_for_terminal, format_json, format_junit,
                                                       format_github};
  const auto format = formats[options.choice("format", {"text", "json", "junit", "github"})];
  const Report report = Check{options}.run();
  fmt::print("{}", format(report));
  if (std::fflush(stdout) != 0) throw Failure{"cannot write the report"};
  return report.ok() ? exit_done : exit_stopped;
}

}  // namespace

Command check_command() {
  return {"check", "tell what a schema difference or a migration does to replication", check_syntax(), check};
}

}  // namespace rowcast::cli
