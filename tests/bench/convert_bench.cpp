// One value to an iteration, for each family. A benchmark fails if a value allocates.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <new>
#include <string>

#include "schema/statement.hpp"
#include "typeconv/converter.hpp"
#include "typeconv/render.hpp"

namespace {
thread_local std::size_t allocations = 0;
}

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  void* memory = std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc{};
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace rowcast::typeconv {
namespace {

std::string repeated(std::string_view text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

// One character in fifty is not ASCII.
const std::string prose = repeated("The waiter brought a menu to the café by the quay.", 20);
const std::string json =
    R"({"id": 12345, "name": "café", "tags": ["a", "b"], "price": 19.5, "in_stock": true})";

template <typename Work>
void measure(benchmark::State& state, const schema::ColumnType& type, std::string_view text, Work work) {
  const std::string value = encode_default(type, text).value_or("");
  if (value.empty()) return state.SkipWithError("the type does not hold the value");
  Buffer out;
  work(value, out);  // scratch buffers grow once
  const std::size_t before = allocations;
  for (auto iteration : state) {
    benchmark::DoNotOptimize(iteration);
    out.clear();
    work(value, out);
    benchmark::DoNotOptimize(out.data());
  }
  if (allocations != before) return state.SkipWithError("a value allocates");
  state.SetBytesProcessed(state.iterations() * std::ssize(value));
}

void convert(benchmark::State& state, std::string_view source, std::string_view replica,
             std::string_view text) {
  const schema::ColumnType type = schema::parse_column_type(source);
  const Converter converter{type, schema::parse_column_type(replica), {}};
  measure(state, type, text, [&](Bytes value, Buffer& out) { converter.convert(value, out); });
}

void dump(benchmark::State& state, std::string_view source, std::string_view text) {
  const schema::ColumnType type = schema::parse_column_type(source);
  measure(state, type, text, [&](Bytes value, Buffer& out) { append_json(type, value, out); });
}

BENCHMARK_CAPTURE(convert, integer, "int", "bigint", "-123456");
BENCHMARK_CAPTURE(convert, bit, "bit(12)", "bit(17)", "1234");
BENCHMARK_CAPTURE(convert, decimal, "decimal(10,2)", "decimal(20,4)", "12345.67");
BENCHMARK_CAPTURE(convert, real, "float", "double", "0.125");
BENCHMARK_CAPTURE(convert, integer_to_decimal, "int", "decimal(14,2)", "-123456");
BENCHMARK_CAPTURE(convert, integer_to_text, "int", "varchar(20)", "-123456");
BENCHMARK_CAPTURE(convert, text_to_integer, "varchar(20)", "int", "-123456");
BENCHMARK_CAPTURE(convert, string, "varchar(60)", "text", "The waiter brought a menu.");
BENCHMARK_CAPTURE(convert, short_latin1, "varchar(60) charset latin1", "varchar(60)",
                  "The menu of the café.");
BENCHMARK_CAPTURE(convert, latin1_to_utf8, "text charset latin1", "mediumtext", prose);
BENCHMARK_CAPTURE(convert, utf8_to_latin1, "text", "text charset latin1", prose);
BENCHMARK_CAPTURE(convert, gbk_to_utf8, "text charset gbk", "mediumtext", repeated("中文字符", 125));
BENCHMARK_CAPTURE(convert, datetime, "datetime", "datetime(6)", "2024-02-29 23:59:59");
BENCHMARK_CAPTURE(convert, timestamp, "timestamp", "datetime", "2024-02-29 23:59:59");
BENCHMARK_CAPTURE(convert, labels, "enum('new','paid')", "enum('paid','draft','new')", "paid");
BENCHMARK_CAPTURE(convert, json_to_text, "json", "longtext", json);
BENCHMARK_CAPTURE(convert, text_to_json, "longtext", "json", json);
BENCHMARK_CAPTURE(convert, geometry, "point", "geometry",
                  std::string("\0\0\0\0\1\1", 6) + std::string(19, '\0'));
BENCHMARK_CAPTURE(dump, integer, "int", "-123456");
BENCHMARK_CAPTURE(dump, decimal, "decimal(10,2)", "12345.67");
BENCHMARK_CAPTURE(dump, datetime, "datetime", "2024-02-29 23:59:59");
BENCHMARK_CAPTURE(dump, ascii, "char(120)", repeated("12345678901-", 10));
BENCHMARK_CAPTURE(dump, text, "text", prose);
BENCHMARK_CAPTURE(dump, json, "json", json);

}  // namespace
}  // namespace rowcast::typeconv
