#pragma once

#include <memory>
#include <optional>
#include <string>

#include "log/reader.hpp"
#include "schema/catalog.hpp"

// What `rowcast dump` makes of a log.
namespace rowcast::dump {

using typeconv::Buffer;

class Report {
 public:
  virtual ~Report() = default;

  // For each transaction: `begin`, then `add` for each of its events, then `end`. They append whole lines.
  virtual void begin(const log::Transaction& transaction, Buffer& out) = 0;
  virtual void add(const log::Transaction& transaction, const log::RowsEvent& event, Buffer& out) = 0;
  virtual void end(const log::Transaction& /*transaction*/) {}
  virtual void finish(Buffer& /*out*/) {}
};

// `schema` has the source's definitions as they were at the start of the log.
[[nodiscard]] std::unique_ptr<Report> json_lines(std::optional<schema::Catalog> schema);
[[nodiscard]] std::unique_ptr<Report> summary();

// Writes the report to standard output, and ends quietly if that is closed. Throws what the reader throws.
void write_report(log::Reader& reader, Report& report);

}  // namespace rowcast::dump
