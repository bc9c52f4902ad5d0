// Lets tests/integration/test_sql_text.py hold typeconv's SQL against a server.
//   sql_text_driver VERSION TYPE            prints the select expression for a column `c`
//   sql_text_driver VERSION TYPE RESULT...  prints an SQL literal for each result of that expression, given
//   in hex
#include <fmt/format.h>

#include <string>
#include <vector>

#include "schema/statement.hpp"
#include "typeconv/render.hpp"

int main(int argc, char** argv) {
  using namespace rowcast;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const schema::ServerVersion version =
      schema::parse_server_version(arguments.at(0)).value_or(schema::ServerVersion{});
  const schema::ColumnType type = schema::parse_column_type(arguments.at(1), version);
  if (arguments.size() == 2) fmt::print("{}\n", typeconv::select_expression(type, "c", version));
  for (std::size_t index = 2; index < arguments.size(); ++index) {
    std::string result;
    for (std::size_t digit = 0; digit < arguments[index].size(); digit += 2) {
      result += static_cast<char>(std::stoi(arguments[index].substr(digit, 2), nullptr, 16));
    }
    typeconv::Buffer value;
    typeconv::Buffer literal;
    const typeconv::Loss loss = typeconv::encode_selected(type, result, version, value);
    if (loss != typeconv::Loss::none) {
      fmt::print(stderr, "{} is {}\n", arguments[index], to_string(loss));
      return 1;
    }
    typeconv::append_sql_literal(type, typeconv::view(value), version, literal);
    fmt::print("{}\n", typeconv::view(literal));
  }
}
