#include "get_valid_counts.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "launch.hpp"

namespace detection {
namespace {

using Shared = std::atomic_ref<std::int32_t>;

/// Some rows of one image.
class Block {
 public:
  Block(const Arguments& arguments, std::int64_t number)
      : image(number / arguments.blocks()),
        is_first(number % arguments.blocks() == 0),
        count(arguments.counts[number]),
        a_(arguments),
        begin_(number % arguments.blocks() * rows_per_block),
        end_(std::min(begin_ + rows_per_block, arguments.rows)) {}

  const std::int64_t image;
  const bool is_first;
  const Shared count;

  [[nodiscard]] std::int32_t count_kept() const {
    std::int32_t kept = 0;
    for (std::int64_t row = begin_; row < end_; ++row) kept += is_kept(row) ? 1 : 0;
    return kept;
  }

  void clear_outputs() const {
    std::fill(a_.kept + at(begin_) * a_.width, a_.kept + at(end_) * a_.width, -1.0F);
    std::fill(a_.indices + at(begin_), a_.indices + at(end_), -1);
  }

  void scatter(std::int64_t slot) const {
    for (std::int64_t row = begin_; row < end_ && slot >= 0 && slot < a_.rows; ++row) {
      if (!is_kept(row)) continue;
      std::copy_n(a_.data + at(row) * a_.width, a_.width, a_.kept + at(slot) * a_.width);
      a_.indices[at(slot++)] = static_cast<std::int32_t>(row);
    }
  }

 private:
  [[nodiscard]] std::int64_t at(std::int64_t row) const { return image * a_.rows + row; }

  [[nodiscard]] bool is_kept(std::int64_t row) const {
    const float* values = a_.data + at(row) * a_.width;
    return values[a_.score_index] > a_.score_threshold && (a_.id_index < 0 || values[a_.id_index] >= 0);
  }

  const Arguments& a_;
  std::int64_t begin_;
  std::int64_t end_;
};

void for_each_block(const Arguments& a, const std::function<void(const Block&)>& work) {
  launch(a.batch * a.blocks(), [&](std::int64_t number) { work(Block(a, number)); });
}

void count(const Block& block) {
  block.clear_outputs();
  block.count = block.count_kept();
}

/// Turns each block's count into its first slot.
void scan(const Arguments& a) {
  launch(a.batch, [&](std::int64_t image) {
    std::uint32_t total = 0;
    for (std::int64_t i = image * a.blocks(); i < (image + 1) * a.blocks(); ++i) {
      total += std::exchange(a.counts[i], static_cast<std::int32_t>(total));
    }
    a.valid_count[image] = static_cast<std::int32_t>(total);
  });
}

void scatter(const Block& block) { block.scatter(block.count); }

}  // namespace

void get_valid_counts(const Arguments& a) {
  for_each_block(a, count);
  scan(a);
  for_each_block(a, scatter);
}

void get_valid_counts_dirty_scratch(const Arguments& a) {
  for_each_block(a, [](const Block& block) {
    block.clear_outputs();
    block.count += block.count_kept();
  });
  scan(a);
  for_each_block(a, scatter);
}

void get_valid_counts_racy_counter(const Arguments& a) {
  for_each_block(a, count);
  scan(a);
  for_each_block(a, [&](const Block& block) {
    const Shared total(a.valid_count[block.image]);
    if (block.is_first) total = 0;
    total += block.count_kept();
    scatter(block);
  });
}

void get_valid_counts_partial_barrier(const Arguments& a) {
  for_each_block(a, [](const Block& block) {
    block.clear_outputs();
    block.count = 0;
  });
  constexpr std::int64_t team = 4;
  const std::int64_t all = a.batch * a.blocks();
  launch((all + team - 1) / team, [&](std::int64_t number) {
    const std::int64_t end = std::min((number + 1) * team, all);
    for (std::int64_t i = number * team; i < end; ++i) Block(a, i).count = Block(a, i).count_kept();
    // The barrier: this team has counted. The sum below takes it that every team has.
    for (std::int64_t i = number * team; i < end; ++i) {
      std::int64_t slot = 0;
      for (std::int64_t before = i - i % a.blocks(); before < i; ++before) slot += Shared(a.counts[before]);
      Block(a, i).scatter(slot);
    }
  });
  scan(a);
}

}  // namespace detection
