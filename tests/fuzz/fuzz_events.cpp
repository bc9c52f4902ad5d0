// A whole log, read as `apply` and as `dump` read it.
#include "base/error.hpp"
#include "dump/report.hpp"
#include "fuzz.hpp"
#include "log/event.hpp"

using namespace rowcast;

void fuzz(std::string_view input) {
  const std::string path = as_file(input);
  for (const bool survey : {false, true}) {
    may_refuse<Error, log::Damage>([&] {
      log::Reader reader{{.input = {{path}}, .survey = survey}};
      const auto report = dump::json_lines(schema::Catalog{});
      log::Transaction transaction;
      Arena arena;
      typeconv::Buffer out;
      while (reader.next(transaction, arena, {}) == log::Reader::Result::transaction) {
        if (!survey) continue;
        report->begin(transaction, out);
        for (const log::RowsEvent& event : transaction.events) report->add(transaction, event, out);
        report->end(transaction);
        out.clear();
      }
      const std::string stored = reader.progress().serialize();
      require(log::Progress::deserialize(stored).gtids() == reader.progress().gtids());
    });
  }
}
