#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace opvet {

/// A key or a value. What a list or an object holds comes straight after it.
struct JsonNode {
  enum class Kind { null, list, object, string, number, truth, untruth };

  std::string_view text;
  std::uint32_t extent;  ///< The number of nodes that it spans, itself included.
  Kind kind;
};

/// A place in a JsonDocument, where nothing need be. Asking for the wrong kind gives an empty answer.
class Json {
 public:
  explicit Json(const JsonNode* node = nullptr) : node_(node) {}

  /// Whether something is here, be it null.
  explicit operator bool() const { return node_ != nullptr; }

  [[nodiscard]] Json operator[](std::string_view key) const;
  [[nodiscard]] bool is(JsonNode::Kind kind) const { return node_ != nullptr && node_->kind == kind; }
  [[nodiscard]] bool is_list() const { return is(JsonNode::Kind::list); }
  [[nodiscard]] bool is_object() const { return is(JsonNode::Kind::object); }
  [[nodiscard]] bool is_true() const { return is(JsonNode::Kind::truth); }

  /// A string, or a number as it was written.
  [[nodiscard]] std::string_view text() const { return node_ == nullptr ? std::string_view() : node_->text; }

  /// A number, or a string that holds one; NaN for anything else.
  [[nodiscard]] double number() const;
  [[nodiscard]] std::vector<double> numbers() const;

  [[nodiscard]] std::vector<Json> items() const;
  [[nodiscard]] std::vector<std::pair<std::string_view, Json>> members() const;

 private:
  const JsonNode* node_;
};

/// JSON with bare NaN and Infinity allowed, as benchmark tools write them.
class JsonDocument {
 public:
  /// Throws an InputError about `source`.
  JsonDocument(std::string_view bytes, const std::string& source);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;

  [[nodiscard]] Json root() const { return Json(nodes_.data()); }

 private:
  std::string texts_;
  std::vector<JsonNode> nodes_;
};

}  // namespace opvet
