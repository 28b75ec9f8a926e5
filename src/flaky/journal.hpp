#pragma once

#include <variant>

#include "flaky/experiment.hpp"

namespace opvet::flaky {

/// Remembers what a Runner returned, so that an interrupted search can resume. Given the same seed and the same
/// answers, the search asks the same questions, and so is back where it stopped without running anything.
class Journal final : public Runner {
 public:
  Journal(Runner& runner, std::uint64_t seed) : runner_(runner), traits_(runner.traits()), seed_(seed) {}

  /// Takes over what `save` wrote, unless its stamp differs. Returns the number of runs in it.
  /// Throws an InputError about `source` for a damaged or newer file.
  std::size_t load(std::string_view text, std::string_view stamp, const std::string& source);
  [[nodiscard]] std::string save(std::string_view stamp) const;

  /// The seed that the search must be given.
  [[nodiscard]] std::uint64_t seed() const { return seed_; }

  [[nodiscard]] const Traits& traits() const override { return traits_; }
  std::vector<Observation> run(std::span<const Conditions> runs) override;
  Replay replay(const Conditions& conditions, std::optional<Test> victim, int tries) override;
  void wrap_up() override;
  [[nodiscard]] std::string doubt(Lever lever) const override { return runner_.doubt(lever); }

 private:
  struct Entry {
    std::uint64_t question;  ///< A hash of the conditions.
    std::variant<Observation, Replay> answer;
  };

  /// The next entry's answer, if it is to this question. If not, the entries that are left are dropped.
  template <class Answer>
  const Answer* recall(const Conditions& conditions);
  void record(const Conditions& conditions, std::variant<Observation, Replay> answer);

  Runner& runner_;
  Traits traits_;
  std::uint64_t seed_;
  std::vector<Entry> entries_;
  std::size_t next_ = 0;
  bool closed_ = false;  ///< Runs made to wrap up are no part of the search's own course.
};

}  // namespace opvet::flaky
