#include "check/migration.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "base/error.hpp"
#include "base/terminal.hpp"
#include "check/compare.hpp"
#include "check/places.hpp"
#include "schema/text.hpp"

namespace rowcast::check {
namespace {

using schema::Catalog;
using schema::TableName;
using typeconv::Policy;

std::set<TableName> touched_tables(const MigrationStep& step, const Catalog& catalog) {
  std::set<TableName> names;
  for (const auto& [statement, text] : step.statements) {
    names.insert(statement.tables().begin(), statement.tables().end());
    if (const std::optional<TableName>& model = statement.like()) names.insert(*model);
    if (statement.kind() != schema::StatementKind::database) continue;
    for (auto table = catalog.tables.lower_bound({statement.database(), ""});
         table != catalog.tables.end() && table->first.database == statement.database(); ++table) {
      names.insert(table->first);
    }
  }
  return names;
}

// A step costs what its own tables cost, however many the catalog has.
Catalog excerpt(const Catalog& catalog, const std::set<TableName>& names) {
  Catalog part{catalog.version, catalog.database_collations};
  for (const TableName& name : names) {
    if (const schema::Table* table = catalog.find(name)) part.tables.emplace(name, *table);
  }
  return part;
}

// "rowcast:accept RULE TABLE[.COLUMN] any reason"
struct Acceptance {
  std::string rule;
  std::string subject;
  std::size_t line;

  [[nodiscard]] bool covers(const Finding& finding) const {
    const std::string column = finding.column.empty() ? "" : '.' + finding.column;
    const auto is_subject = [&](const std::string& table) {
      return (subject.starts_with(table) &&
              schema::same_column_name(std::string_view{subject}.substr(table.size()), column));
    };
    return finding.rule == rule && (is_subject(finding.table.table) || is_subject(to_string(finding.table)));
  }
};

// Backticks may hold spaces.
std::string take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  std::string word;
  for (bool quoted = false; !text.empty() && (quoted || static_cast<unsigned char>(text[0]) > ' ');
       text.remove_prefix(1)) {
    if (text[0] == '`') {
      quoted = !quoted;
    } else {
      word += text[0];
    }
  }
  if (word.ends_with(':') || word.ends_with(',')) word.pop_back();
  return word;
}

std::vector<Acceptance> find_acceptances(const MigrationStep& step) {
  constexpr std::string_view mark = "rowcast:";
  std::vector<Acceptance> acceptances;
  for (const auto& [statement, text] : step.statements) {
    for (std::string_view comment : text.comments) {
      if (!schema::equal_ignoring_case(comment.substr(0, mark.size()), mark)) continue;
      comment.remove_prefix(mark.size());
      if (schema::to_lower(take_word(comment)) != "accept") continue;
      std::string rule = schema::to_lower(take_word(comment));
      acceptances.push_back({std::move(rule), take_word(comment), text.line});
    }
  }
  return acceptances;
}

class StepJudge {
 public:
  StepJudge(const MigrationStep& step, Catalog& source, Catalog& replica, const Applier& applier)
      : step_{step}, applier_{applier}, acceptances_{find_acceptances(step)} {
    const std::set<TableName> names = touched_tables(step, source);
    old_source_ = excerpt(source, names);
    old_replica_ = excerpt(replica, names);
    run_step(step, source);
    run_step(step, replica);
    new_source_ = excerpt(source, names);
    new_replica_ = excerpt(replica, names);
    for (const auto& [statement, text] : step.statements) places_.record(statement, text);
  }

  [[nodiscard]] std::vector<Finding> compare(Order order, const Policy& policy) const {
    Applier applier = applier_;
    applier.policy = policy;
    if (order == Order::source_first) {
      std::erase_if(applier.pairing.renames,
                    [](const typeconv::ColumnRename& rename) { return rename.replica_name.empty(); });
      for (typeconv::ColumnRename& rename : applier.pairing.renames)
        std::swap(rename.source_name, rename.replica_name);
    }
    std::vector<Finding> findings = order == Order::replica_first
                                        ? compare_catalogs(old_source_, new_replica_, applier)
                                        : compare_catalogs(new_source_, old_replica_, applier);
    for (Finding& finding : findings) {
      // Values that the step is about to drop on the source too are no loss.
      const schema::Table* table = new_source_.find(finding.table);
      if (finding.rule == "source-only" && table != nullptr && !table->find_column(finding.column)) {
        finding.outcome = Outcome::exact;
        finding.fix.clear();
      }
      complete(finding, order);
    }
    return findings;
  }

  // When the source runs the step at last, its copy in the log meets a replica that has run it already.
  [[nodiscard]] std::optional<Finding> replay() const {
    Catalog replica = new_replica_;
    for (const auto& [statement, text] : step_.statements) {
      try {
        statement.apply(replica);
      } catch (const schema::SqlError& error) {
        Finding finding{
            "replayed-ddl", Outcome::stops,
            fmt::format(
                "the source's own copy of this statement will fail on the replica when the log brings it: {}",
                error.what()),
            applier_.native ? "run it on the source with sql_log_bin = 0"
                            : "run it on the source with sql_log_bin = 0, or give rowcast apply --ddl skip"};
        finding.table =
            statement.tables().empty() ? TableName{"", statement.database()} : statement.tables()[0];
        complete(finding, Order::replica_first);
        finding.place.line = text.line_at(error.offset());
        return finding;
      }
    }
    return std::nullopt;
  }

  // The least that the mode must allow.
  [[nodiscard]] Safety safety(Order order) const {
    std::vector<Policy> modes{{}, {.all_non_lossy = true}};
    if (applier_.native)
      modes.insert(modes.end(), {{.all_non_lossy = true, .all_unsigned = true},
                                 {.all_lossy = true},
                                 {.all_non_lossy = true, .all_lossy = true}});
    if (applier_.policy != Policy{}) modes.push_back(applier_.policy);
    for (const Policy& mode : modes) {
      const auto is_harmless = [&](const Finding& finding) {
        return finding.outcome == Outcome::exact ||
               (finding.accepted && mode == applier_.policy && finding.outcome != Outcome::refuses);
      };
      if (std::ranges::all_of(compare(order, mode), is_harmless)) return {true, mode};
    }
    return {};
  }

  void warn_of_unused_acceptances(const std::vector<Finding>& findings) const {
    for (const Acceptance& acceptance : acceptances_) {
      if (std::ranges::any_of(findings, [&](const Finding& finding) { return acceptance.covers(finding); }))
        continue;
      warn(fmt::format("{}:{}: there is no finding '{} {}' to accept", step_.file, acceptance.line,
                       acceptance.rule, acceptance.subject));
    }
  }

 private:
  void complete(Finding& finding, Order order) const {
    finding.order = order;
    finding.place =
        places_.of_column(finding.table, finding.column)
            .value_or(
                places_.of_table(finding.table).value_or(Place{step_.file, step_.statements[0].second.line}));
    finding.accepted = finding.severity() != Severity::difference &&
                       std::ranges::any_of(acceptances_, [&](const Acceptance& acceptance) {
                         return acceptance.covers(finding);
                       });
  }

  const MigrationStep& step_;
  const Applier& applier_;
  std::vector<Acceptance> acceptances_;
  Places places_;
  Catalog old_source_;
  Catalog old_replica_;
  Catalog new_source_;
  Catalog new_replica_;
};

void mark_failures(std::vector<Finding>& findings, const Rollout& rollout) {
  // With no order chosen, an order that needs the log's copy skipped still counts as a way to do it.
  const auto counts = [&](const Finding& finding) {
    return !finding.accepted && finding.severity() >= rollout.fail_on &&
           (rollout.order || finding.rule != "replayed-ddl");
  };
  const auto fails = [&](Order order) {
    return std::ranges::any_of(
        findings, [&](const Finding& finding) { return finding.order == order && counts(finding); });
  };
  const bool both_fail = fails(Order::replica_first) && fails(Order::source_first);
  for (Finding& finding : findings)
    finding.fails = counts(finding) && (rollout.order ? finding.order == *rollout.order : both_fail);
}

}  // namespace

std::vector<MigrationStep> read_migration(const std::vector<std::string>& files,
                                          const schema::SqlSession& session) {
  std::vector<MigrationStep> steps;
  schema::ScriptReader reader{session};
  for (const std::string& file : files) {
    MigrationStep& step = steps.emplace_back(MigrationStep{file});
    reader.read(file, [&step](const schema::Statement& statement, const schema::ScriptText& text) {
      step.statements.emplace_back(statement, text);
    });
  }
  return steps;
}

std::size_t find_step(const std::vector<std::string>& files, const std::string& name) {
  namespace fs = std::filesystem;
  const std::string wanted = schema::to_lower(name);
  const auto starts_with_name = [&](const fs::path& part) {
    const std::string text = schema::to_lower(part.string());
    const std::size_t start = text.starts_with('v') && !wanted.starts_with('v') ? 1 : 0;
    if (text.compare(start, wanted.size(), wanted) != 0) return false;
    const char next = text.c_str()[start + wanted.size()];
    return next == '\0' || next == '_' || next == '-' || next == '.';
  };
  for (std::size_t i = 0; i < files.size(); ++i) {
    const fs::path file{files[i]};
    std::error_code missing;
    const bool named_by_folder = schema::to_lower(file.stem().string()) == "migration" ||
                                 schema::to_lower(file.stem().string()) == "up";
    if (fs::equivalent(file, name, missing) || starts_with_name(file.filename()) ||
        (named_by_folder && starts_with_name(file.parent_path().filename())))
      return i;
  }
  throw Failure{fmt::format("--since: no step of the migration is called '{}'", name),
                "give a file's name or its start, such as V7"};
}

void run_step(const MigrationStep& step, Catalog& catalog) {
  for (const auto& [statement, text] : step.statements) {
    try {
      statement.apply(catalog);
    } catch (const schema::SqlError& error) {
      throw text.locate(error);
    }
  }
}

void judge_step(const MigrationStep& step, Catalog& source, Catalog& replica, const Applier& applier,
                const Rollout& rollout, Report& report) {
  const StepJudge judge{step, source, replica, applier};
  Step summary{step.file, judge.safety(Order::replica_first), judge.safety(Order::source_first)};
  std::vector<Finding> findings = judge.compare(Order::replica_first, applier.policy);
  if (std::optional<Finding> replayed = judge.replay()) {
    summary.replica_first.needs_ddl_skipped = true;
    if (!rollout.ddl_skipped) findings.push_back(std::move(*replayed));
  }
  for (Finding& finding : judge.compare(Order::source_first, applier.policy))
    findings.push_back(std::move(finding));
  judge.warn_of_unused_acceptances(findings);
  mark_failures(findings, rollout);
  for (Finding& finding : findings) {
    finding.step = report.steps.size();
    report.findings.push_back(std::move(finding));
  }
  report.steps.push_back(std::move(summary));
}

}  // namespace rowcast::check
