#include "opvet/value.hpp"

#include <algorithm>
#include <utility>

namespace opvet {

Value::Value() = default;
// libstdc++ 12 crashes when a variant's own copy constructor runs out of memory, so what it holds is copied instead.
Value::Value(const Value& other)
    : variant_(
          std::visit([]<class T>(const T& held) { return Variant(std::in_place_type<T>, held); }, other.variant_)) {}
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

Value::Value(bool value) : variant_(value) {}
Value::Value(std::int64_t value) : variant_(value) {}
Value::Value(std::uint64_t value) : variant_(value) {}
Value::Value(double value) : variant_(value) {}
Value::Value(std::string value) : variant_(std::move(value)) {}
Value::Value(std::string_view value) : variant_(std::string(value)) {}
Value::Value(const char* value) : variant_(std::string(value)) {}
Value::Value(List values) : variant_(std::move(values)) {}
Value::Value(Details fields) : variant_(std::move(fields)) {}

double Value::number() const {
  if (const auto* whole = std::get_if<std::int64_t>(&variant_)) return static_cast<double>(*whole);
  if (const auto* whole = std::get_if<std::uint64_t>(&variant_)) return static_cast<double>(*whole);
  return std::get<double>(variant_);
}

const Value& lookup(const Details& details, std::string_view key) {
  static const Value null;
  const auto found = std::ranges::find(details, key, &Field::key);
  return found == details.end() ? null : found->value;
}

}  // namespace opvet
