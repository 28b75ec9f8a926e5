#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace opvet {

struct Field;

/// Named values, in the order in which they are shown.
using Details = std::vector<Field>;

/// A detail of a Report: what JSON can hold, and also non-finite numbers.
class Value {
 public:
  using List = std::vector<Value>;
  using Variant = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string, List, Details>;

  // Defined out of line, where Field is complete.
  Value();
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  Value(bool value);
  Value(std::int64_t value);
  Value(std::uint64_t value);
  Value(double value);
  Value(std::string value);
  Value(std::string_view value);
  Value(const char* value);
  Value(List values);
  Value(Details fields);
  template <std::integral T>
  Value(T value) : Value(static_cast<std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>(value)) {}
  template <class T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}
  template <class T>
  Value(const std::vector<T>& values) : Value(List(values.begin(), values.end())) {}

  [[nodiscard]] const Variant& variant() const { return variant_; }
  [[nodiscard]] bool is_null() const { return variant_.index() == 0; }

  /// Each accessor throws std::bad_variant_access for a value of another kind.
  [[nodiscard]] double number() const;
  [[nodiscard]] const std::string& text() const { return std::get<std::string>(variant_); }
  [[nodiscard]] const List& list() const { return std::get<List>(variant_); }
  [[nodiscard]] const Details& fields() const { return std::get<Details>(variant_); }

 private:
  Variant variant_;
};

struct Field {
  std::string key;
  Value value;
};

/// The value under `key`, or a null one.
[[nodiscard]] const Value& lookup(const Details& details, std::string_view key);

}  // namespace opvet
