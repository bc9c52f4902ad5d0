// An SQL file. Whatever tables it defines must print as SQL that defines them again.
#include "fuzz.hpp"
#include "schema/script.hpp"

using namespace rowcast::schema;

void fuzz(std::string_view input) {
  const std::string path = as_file(input);
  for (const ServerVersion version : {ServerVersion{}, {Flavor::mysql, 50720}, {Flavor::mariadb, 101111}}) {
    may_refuse<SqlError>([&] {
      const Catalog catalog = read_schema_files({path}, {.version = version, .database = "app"});
      Catalog again{version};
      for (const auto& entry : catalog.tables) Statement{to_sql(entry.second), {version}}.apply(again);
      require(again.tables.size() == catalog.tables.size());
    });
  }
}
