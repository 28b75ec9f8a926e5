#include "support/parse_json.hpp"

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "support/input_error.hpp"

namespace opvet {
namespace {

constexpr std::size_t deepest = 100;

/// Builds a Value from RapidJSON's events, since its own document class does not compile with recent compilers.
class Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): RapidJSON dispatches statically.
  bool Null() { return add({}); }
  bool Bool(bool value) { return add(value); }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) { return add(std::string_view(text, size)); }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    double number = std::numeric_limits<double>::quiet_NaN();
    std::from_chars(text, text + size, number);
    return add(number);
  }

  bool StartArray() {
    open_.emplace_back();
    return open_.size() <= deepest + 1;
  }
  bool EndArray(rapidjson::SizeType /*count*/) { return add(close()); }

  // An object is gathered as a list of keys and values in turn.
  bool StartObject() { return StartArray(); }
  bool EndObject(rapidjson::SizeType count) {
    Value::List items = close();
    Details fields(count);
    for (std::size_t i = 0; i < count; ++i) fields[i] = {items[2 * i].text(), std::move(items[2 * i + 1])};
    return add(std::move(fields));
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  Value take() { return std::move(open_.front().front()); }

 private:
  bool add(Value value) {
    open_.back().push_back(std::move(value));
    return true;
  }
  Value::List close() {
    Value::List items = std::move(open_.back());
    open_.pop_back();
    return items;
  }

  std::vector<Value::List> open_ = std::vector<Value::List>(1);
};

}  // namespace

Value parse_json(std::string_view text, const std::string& source) {
  using namespace rapidjson;
  Builder builder;
  MemoryStream stream(text.data(), text.size());
  // RapidJSON's own conversion of numbers reads out of bounds for an extreme exponent.
  const ParseResult result = Reader().Parse<kParseNanAndInfFlag | kParseNumbersAsStringsFlag>(stream, builder);
  if (result) return builder.take();
  if (result.Code() == kParseErrorTermination) throw InputError(source, fmt::format("is nested over {} deep", deepest));
  const auto line = std::ranges::count(text.substr(0, result.Offset()), '\n') + 1;
  throw InputError(source, fmt::format("is not valid JSON at line {}: {}", line, GetParseError_En(result.Code())));
}

}  // namespace opvet
