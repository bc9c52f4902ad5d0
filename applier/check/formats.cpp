#include "check/formats.hpp"

#include <fmt/format.h>

#include "base/terminal.hpp"
#include "schema/text.hpp"
#include "typeconv/render.hpp"

namespace rowcast::check {
namespace {

std::string_view to_string(Order order) {
  return order == Order::replica_first ? "replica-first" : "source-first";
}

std::string subject(const Finding& finding) {
  return display_name(finding.table) + (finding.column.empty() ? "" : '.' + finding.column);
}

std::string_view label(const Finding& finding) {
  return finding.severity() == Severity::hazard ? "hazard" : to_string(finding.outcome);
}

std::string abridged(const std::string& type) {
  constexpr std::size_t most_bytes = 80;
  if (type.size() <= most_bytes) return type.empty() ? "(none)" : type;
  std::size_t end = most_bytes;
  while (end > 0 && schema::is_utf8_continuation(type[end])) --end;
  return type.substr(0, end) + "…";
}

std::string types(const Finding& finding) {
  if (finding.column.empty()) return "";
  const std::string pair = abridged(finding.source_type) + " -> " + abridged(finding.replica_type);
  return finding.verdict ? fmt::format("{} ({})", pair, to_string(*finding.verdict)) : pair;
}

// With the example.
std::string full_message(const Finding& finding) {
  const auto& [value, stored] = finding.example;
  if (value.empty()) return finding.message;
  if (stored.empty()) return fmt::format("{}; for example {}", finding.message, value);
  return fmt::format("{}; for example {} {} stored as {}", finding.message, value,
                     finding.outcome == Outcome::refuses ? "would be" : "is", stored);
}

std::string title(const Finding& finding) {
  return fmt::format("{}: {} {}{}", label(finding), finding.rule, subject(finding),
                     finding.step ? fmt::format(" ({})", to_string(finding.order)) : "");
}

std::vector<std::string> details(const Finding& finding) {
  std::vector<std::string> lines;
  if (!finding.column.empty()) lines.push_back(types(finding));
  lines.push_back(full_message(finding));
  if (!finding.fix.empty()) lines.push_back("fix: " + finding.fix);
  for (std::string& line : lines) line = printable(line);
  return lines;
}

std::string advice(const Safety& safety) {
  if (!safety.safe) return "not safe";
  std::string text =
      safety.mode == typeconv::Policy{} ? "safe in any mode" : "safe with " + to_string(safety.mode);
  return safety.needs_ddl_skipped ? text + ", if the source's copy of the step does not reach the replica"
                                  : text;
}

std::string advice(const Step& step) {
  return fmt::format("replica first: {}; source first: {}", advice(step.replica_first),
                     advice(step.source_first));
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::size_t count_failing(const Report& report) {
  return static_cast<std::size_t>(std::ranges::count(report.findings, true, &Finding::fails));
}

std::string summary(const Report& report) {
  return fmt::format("{}: {}{}, {}{}\n", report.ok() ? "ok" : "failed", counted(report.table_count, "table"),
                     report.steps.empty() ? "" : ", " + counted(report.steps.size(), "step"),
                     counted(report.findings.size(), "finding"),
                     report.ok() ? "" : fmt::format(", {} failing", count_failing(report)));
}

class TextWriter {
 public:
  TextWriter(const Report& report, bool in_colour)
      : report_{report}, in_colour_{in_colour}, next_{report.findings.begin()} {
    constexpr std::size_t widest = 48;
    for (const Finding& finding : report.findings) {
      subject_width_ = std::max(subject_width_, std::min(widest, schema::count_characters(subject(finding))));
      rule_width_ = std::max(rule_width_, finding.rule.size());
    }
  }

  std::string write() {
    while (next_ != report_.findings.end() && !next_->step) write_finding(*next_++, "");
    for (std::size_t index = 0; index < report_.steps.size(); ++index) {
      const Step& step = report_.steps[index];
      text_ += fmt::format("{}{}\n", text_.empty() ? "" : "\n", painted("1", printable(step.file)));
      for (const Order order : {Order::replica_first, Order::source_first}) {
        const bool replica_first = order == Order::replica_first;
        text_ += fmt::format("  {} first: {}\n", replica_first ? "replica" : "source",
                             advice(replica_first ? step.replica_first : step.source_first));
        while (next_ != report_.findings.end() && next_->step == index && next_->order == order)
          write_finding(*next_++, "    ");
      }
    }
    return text_ + (text_.empty() ? "" : "\n") + summary(report_);
  }

 private:
  [[nodiscard]] std::string painted(std::string_view code, const std::string& text) const {
    return in_colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : text;
  }

  void write_finding(const Finding& finding, std::string_view indent) {
    const std::string_view colour = finding.fails                                ? "1;31"
                                    : finding.severity() == Severity::difference ? "32"
                                                                                 : "33";
    const std::string place = finding.place.file.empty()
                                  ? ""
                                  : printable(fmt::format("{}:{}", finding.place.file, finding.place.line));
    text_ +=
        fmt::format("{}{}  {:{}}  {:{}}  {}{}", indent, painted(colour, fmt::format("{:8}", label(finding))),
                    finding.rule, rule_width_, printable(subject(finding)), subject_width_, place,
                    finding.accepted ? "  (accepted)"
                    : finding.fails  ? "  (fails)"
                                     : "");
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_ += '\n';
    for (const std::string& line : details(finding)) text_ += fmt::format("{}          {}\n", indent, line);
  }

  const Report& report_;
  bool in_colour_;
  std::vector<Finding>::const_iterator next_;
  std::size_t subject_width_ = 0;
  std::size_t rule_width_ = 0;
  std::string text_;
};

// Empty text is null.
std::string json(std::string_view text) {
  if (text.empty()) return "null";
  typeconv::Buffer quoted;
  typeconv::append_json_string(schema::is_utf8(text) ? std::string{text} : printable(text), quoted);
  return fmt::to_string(quoted);
}

std::string json(const Safety& safety) {
  return fmt::format(R"({{"safe": {}, "mode": {}, "needs_ddl_skipped": {}}})", safety.safe,
                     safety.safe ? '"' + to_string(safety.mode) + '"' : "null", safety.needs_ddl_skipped);
}

std::string json(const Finding& finding, const Report& report) {
  std::string text = fmt::format(
      R"({{"table": {}, "column": {}, "source_type": {}, "replica_type": {}, "verdict": {}, "outcome": "{}", "rule": "{}", )"
      R"("message": {}, "example": {}, "stored": {}, "fix": {}, "accepted": {}, "fails": {})",
      json(display_name(finding.table)), json(finding.column), json(finding.source_type),
      json(finding.replica_type), json(finding.verdict ? to_string(*finding.verdict) : ""),
      to_string(finding.outcome), finding.rule, json(full_message(finding)), json(finding.example.value),
      json(finding.example.stored), json(finding.fix), finding.accepted, finding.fails);
  if (!finding.place.file.empty())
    text += fmt::format(R"(, "file": {}, "line": {})", json(finding.place.file), finding.place.line);
  if (finding.step)
    text += fmt::format(R"(, "step": {}, "rollout": "{}")", json(report.steps[*finding.step].file),
                        to_string(finding.order));
  return text + '}';
}

std::string escaped(std::string_view text,
                    std::initializer_list<std::pair<std::string_view, std::string_view>> escapes) {
  std::string result;
  while (!text.empty()) {
    const auto* escape =
        std::ranges::find_if(escapes, [&](const auto& pair) { return text.starts_with(pair.first); });
    result += escape == escapes.end() ? text.substr(0, 1) : escape->second;
    text.remove_prefix(escape == escapes.end() ? 1 : escape->first.size());
  }
  return result;
}

// XML has no way at all to write U+FFFE and U+FFFF.
std::string xml(std::string_view text) {
  return escaped(printable(text), {{"&", "&amp;"},
                                   {"<", "&lt;"},
                                   {">", "&gt;"},
                                   {"\"", "&quot;"},
                                   {"\xEF\xBF\xBE", "\\ufffe"},
                                   {"\xEF\xBF\xBF", "\\uffff"}});
}

std::string annotation(std::string_view level, const Place& place, const std::string& heading,
                       const std::vector<std::string>& lines) {
  const auto property = [](std::string_view text) {
    return escaped(printable(text), {{"%", "%25"}, {":", "%3A"}, {",", "%2C"}});
  };
  const std::string where =
      place.file.empty() ? "" : fmt::format("file={},line={},", property(place.file), place.line);
  return fmt::format("::{} {}title={}::{}\n", level, where, property(heading),
                     escaped(fmt::format("{}", fmt::join(lines, "\n")), {{"%", "%25"}, {"\n", "%0A"}}));
}

}  // namespace

std::string format_text(const Report& report, bool in_colour) {
  return TextWriter{report, in_colour}.write();
}

std::string format_json(const Report& report) {
  std::string text = fmt::format(R"({{"ok": {}, "findings": [)", report.ok());
  for (const Finding& finding : report.findings)
    text += (text.ends_with('[') ? "\n  " : ",\n  ") + json(finding, report);
  if (!report.steps.empty()) text += R"(], "steps": [)";
  for (const Step& step : report.steps) {
    text += fmt::format(R"({}{{"file": {}, "replica_first": {}, "source_first": {}}})",
                        text.ends_with('[') ? "\n  " : ",\n  ", json(step.file), json(step.replica_first),
                        json(step.source_first));
  }
  return text + "]}\n";
}

std::string format_junit(const Report& report) {
  std::string cases;
  for (const Finding& finding : report.findings) {
    std::string body;
    for (const std::string& line : details(finding)) body += xml(line) + '\n';
    const std::string where =
        finding.place.file.empty()
            ? ""
            : fmt::format(R"( file="{}" line="{}")", xml(finding.place.file), finding.place.line);
    cases +=
        fmt::format("    <testcase classname=\"{}\" name=\"{}\"{}>\n      {}\n    </testcase>\n",
                    xml(finding.step ? report.steps[*finding.step].file : display_name(finding.table)),
                    xml(title(finding)), where,
                    finding.fails ? fmt::format(R"(<failure type="{}" message="{}">{}</failure>)",
                                                to_string(finding.outcome), xml(full_message(finding)), body)
                                  : fmt::format("<system-out>{}</system-out>", body));
  }
  for (const Step& step : report.steps) {
    cases += fmt::format(
        "    <testcase classname=\"{}\" name=\"rollout\"><system-out>{}</system-out></testcase>\n",
        xml(step.file), advice(step));
  }
  // CI servers take a report with no case for a job that did not run.
  if (cases.empty()) cases = "    <testcase classname=\"schema\" name=\"no differences\"/>\n";
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"rowcast check\" "
      "tests=\"{}\" failures=\"{}\">\n{}  </testsuite>\n</testsuites>\n",
      std::max<std::size_t>(report.findings.size() + report.steps.size(), 1), count_failing(report), cases);
}

std::string format_github(const Report& report) {
  std::string text;
  for (const Finding& finding : report.findings) {
    const bool harmless = finding.accepted || finding.severity() == Severity::difference;
    text += annotation(finding.fails ? "error"
                       : harmless    ? "notice"
                                     : "warning",
                       finding.place, title(finding), details(finding));
  }
  for (const Step& step : report.steps)
    text += annotation("notice", {step.file, 1}, "rollout", {advice(step)});
  return text + summary(report);
}

}  // namespace rowcast::check
