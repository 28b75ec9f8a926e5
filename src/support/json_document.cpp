// The tree is built from RapidJSON's reader, since its own Document does not compile with Clang 19 and later.
#include "support/json_document.hpp"

#include <fmt/format.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <limits>

#include "support/input_error.hpp"
#include "support/json_memory.hpp"
#include "support/text.hpp"

namespace opvet {
namespace {

using Kind = JsonNode::Kind;

constexpr std::size_t depth_limit = 100;

/// Keys arrive through String too.
class Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  Builder(std::vector<JsonNode>& nodes, std::string& texts) : nodes_(nodes), texts_(texts) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is how RapidJSON finds them.
  bool Null() { return add(Kind::null); }
  bool Bool(bool value) { return add(value ? Kind::truth : Kind::untruth); }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) { return add(Kind::string, keep(text, size)); }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return add(Kind::number, keep(text, size));
  }
  bool StartObject() { return open(Kind::object); }
  bool StartArray() { return open(Kind::list); }
  bool EndObject(rapidjson::SizeType /*count*/) { return close(); }
  bool EndArray(rapidjson::SizeType /*count*/) { return close(); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  std::string_view keep(const char* text, std::size_t size) {
    return std::string_view(texts_.append(text, size)).substr(texts_.size() - size);
  }
  bool add(Kind kind, std::string_view text = {}) {
    nodes_.push_back({text, 1, kind});
    return true;
  }
  bool open(Kind kind) {
    open_.push_back(nodes_.size());
    return open_.size() <= depth_limit && add(kind);
  }
  bool close() {
    nodes_[open_.back()].extent = std::uint32_t(nodes_.size() - open_.back());
    open_.pop_back();
    return true;
  }

  std::vector<JsonNode>& nodes_;
  std::string& texts_;
  std::vector<std::size_t> open_;
};

const JsonNode* after(const JsonNode* node) { return node + node->extent; }

}  // namespace

Json Json::operator[](std::string_view key) const {
  if (!is_object()) return Json();
  for (const JsonNode* name = node_ + 1; name != after(node_); name = after(name + 1)) {
    if (name->text == key) return Json(name + 1);
  }
  return Json();
}

double Json::number() const { return parse_number(text()).value_or(std::numeric_limits<double>::quiet_NaN()); }

std::vector<double> Json::numbers() const {
  const std::vector<Json> list = items();
  std::vector<double> numbers(list.size());
  std::ranges::transform(list, numbers.begin(), &Json::number);
  return numbers;
}

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  if (!is_list()) return items;
  for (const JsonNode* item = node_ + 1; item != after(node_); item = after(item)) items.emplace_back(item);
  return items;
}

std::vector<std::pair<std::string_view, Json>> Json::members() const {
  std::vector<std::pair<std::string_view, Json>> members;
  if (!is_object()) return members;
  for (const JsonNode* name = node_ + 1; name != after(node_); name = after(name + 1)) {
    members.emplace_back(name->text, Json(name + 1));
  }
  return members;
}

JsonDocument::JsonDocument(std::string_view bytes, const std::string& source) {
  using namespace rapidjson;
  texts_.reserve(bytes.size());  // No text is longer than its source, so the nodes' views never move.
  MemoryStream memory(bytes.data(), bytes.size());
  EncodedInputStream<UTF8<>, MemoryStream> stream(memory);
  Builder builder(nodes_, texts_);
  // Numbers stay text, because RapidJSON's own conversion reads out of bounds for an extreme exponent.
  const ParseResult result = JsonReader().Parse<kParseNanAndInfFlag | kParseNumbersAsStringsFlag>(stream, builder);
  if (result) return;
  if (result.Code() == kParseErrorTermination)
    throw InputError(source, fmt::format("nests deeper than {}", depth_limit));
  const auto line = std::ranges::count(bytes.substr(0, result.Offset()), '\n') + 1;
  throw InputError(source, fmt::format("is not valid JSON at line {}: {}", line, GetParseError_En(result.Code())));
}

}  // namespace opvet
