#include "compare/files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "compare/pairing.hpp"
#include "formats/tensors/mapping.hpp"
#include "report/findings.hpp"
#include "support/progress.hpp"

namespace opvet {
namespace {

void adopt_shape(LoadedTensor& tensor, const TensorView& partner) {
  if (tensor.shapeless && tensor.view.size() == partner.size()) {
    tensor.view = TensorView(tensor.view.data, tensor.view.dtype, partner.shape);
  }
}

/// A narrow float is often saved as the integer with its bits, since NumPy has no type for it.
void reinterpret_integers(TensorView& view, DType dtype) {
  if (is_integer(view.dtype) && is_float(dtype) && size_of(dtype) == size_of(view.dtype) && size_of(dtype) <= 2) {
    view.dtype = dtype;
  }
}

/// Loads pairs and feeds them to a Comparison.
class PairJudge {
 public:
  PairJudge(CompareOptions rules, const ReadOptions& reading)
      : comparison_(std::move(rules)),
        dtypes_(reading.dtypes),
        unused_dtypes_(dtypes_.begin(), dtypes_.end()),
        unused_shape_(reading.shape) {}

  void add_invalid(const InputError& error) {
    // A file that is given as both sides is reported once.
    if (errors_.insert(error.what()).second) comparison_.add(invalid_finding(error.subject, error.cause));
  }

  /// `only_pair` says that --dtype can mean nothing else. Among several tensors, integers may well be integers.
  void add_pair(const TensorPair& pair, bool only_pair) {
    std::optional<LoadedTensor> actual = load(*pair.actual, only_pair);
    std::optional<LoadedTensor> expected = load(*pair.expected, only_pair);
    if (!actual || !expected) return;
    adopt_shape(*actual, expected->view);
    adopt_shape(*expected, actual->view);
    try {
      comparison_.add(pair.name, actual->view, expected->view);
    } catch (const std::invalid_argument& error) {
      add_invalid({pair.name, error.what()});
    }
  }

  /// The tensor is loaded all the same, since a damaged file outranks a missing tensor.
  void add_single(const TensorPair& pair, const Inventory& lacking) {
    const bool in_actual = pair.actual != nullptr;
    // The partner may be in a file that could not be read.
    if (load(in_actual ? *pair.actual : *pair.expected, false) && lacking.unreadable.empty()) {
      comparison_.add_missing(pair.name, in_actual ? Comparison::Side::expected : Comparison::Side::actual);
    }
  }

  Report finish() && {
    if (errors_.empty() && !unused_dtypes_.empty()) {
      const std::string_view dtype = name(*unused_dtypes_.begin());
      add_invalid({"--dtype", fmt::format("no tensor is {}; this names untyped data, and converts nothing", dtype)});
    }
    if (errors_.empty() && unused_shape_) {
      add_invalid({"--shape", fmt::format("no tensor is {}; this is for raw bytes only", to_string(*unused_shape_))});
    }
    return std::move(comparison_).finish();
  }

 private:
  std::optional<LoadedTensor> load(const ListedTensor& stored, bool reinterpret) {
    try {
      LoadedTensor tensor = stored.load();
      if (reinterpret && dtypes_.size() == 1) reinterpret_integers(tensor.view, dtypes_.front());
      unused_dtypes_.erase(tensor.view.dtype);
      if (unused_shape_ == tensor.view.shape) unused_shape_.reset();
      return tensor;
    } catch (const InputError& error) {
      add_invalid(error);
      return std::nullopt;
    }
  }

  Comparison comparison_;
  std::vector<DType> dtypes_;
  std::set<DType> unused_dtypes_;
  std::optional<Shape> unused_shape_;
  std::set<std::string> errors_;
};

void note_left_out(Report& report, const Inventory& actual, const Inventory& expected) {
  std::vector<std::string> files = actual.left_out;
  files.insert(files.end(), expected.left_out.begin(), expected.left_out.end());
  if (files.empty()) return;
  const std::size_t shown = std::min<std::size_t>(files.size(), 4);
  std::string text = fmt::format("{}", fmt::join(files.begin(), files.begin() + shown, ", "));
  if (shown < files.size()) text += fmt::format(" and {} more", files.size() - shown);
  report.notes.push_back({"left out", text + " (hidden, or not named as tensors)"});
  report.details.push_back({"left_out", files});
}

Report compare_sides(const std::filesystem::path& actual, const std::filesystem::path& expected, ReadOptions reading,
                     CompareOptions rules) {
  Progress progress;
  std::string current;
  reading.progress = [&](double share) { progress.show(fmt::format("{}: reading, {:.0f}%", current, 100 * share)); };
  rules.progress = [&](std::int64_t done, std::int64_t total) {
    progress.show(fmt::format("{}: comparing, {:.0f}%", current, 100.0 * done / std::max<std::int64_t>(total, 1)));
  };
  rules.name = actual.string();
  PairJudge judge(std::move(rules), reading);

  const Inventory actual_side = take_inventory(actual, reading);
  const Inventory expected_side = take_inventory(expected, reading);
  for (const Inventory* side : {&actual_side, &expected_side}) {
    for (const InputError& error : side->unreadable) judge.add_invalid(error);
  }
  const std::vector<TensorPair> pairs = pair_tensors(actual_side, expected_side);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const TensorPair& pair = pairs[i];
    current = fmt::format("[{}/{}] {}", i + 1, pairs.size(), pair.name);
    progress.show(current);
    if (pair.actual != nullptr && pair.expected != nullptr) {
      judge.add_pair(pair, pairs.size() == 1);
    } else {
      judge.add_single(pair, pair.actual == nullptr ? actual_side : expected_side);
    }
  }
  Report report = std::move(judge).finish();
  note_left_out(report, actual_side, expected_side);
  return report;
}

}  // namespace

Report compare_files(const std::filesystem::path& actual, const std::filesystem::path& expected, ReadOptions reading,
                     CompareOptions rules) {
  Report report;
  guarding_mappings([&] { report = compare_sides(actual, expected, std::move(reading), std::move(rules)); });
  return report;
}

}  // namespace opvet
