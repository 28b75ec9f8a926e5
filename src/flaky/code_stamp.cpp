#include "flaky/code_stamp.hpp"

#include <fmt/format.h>

#include <set>

#include "process/program.hpp"

namespace opvet::flaky {
namespace {

namespace fs = std::filesystem;

bool is_code(const fs::directory_entry& file, std::error_code& error) {
  static const std::set<fs::path> extensions = {".py", ".so", ".sh", ".toml", ".ini", ".cfg", ".cmake"};
  return file.is_regular_file(error) && (extensions.contains(file.path().extension()) ||
                                         (file.status(error).permissions() & fs::perms::owner_exec) != fs::perms::none);
}

std::uint64_t stamp_of(const fs::path& path) {
  std::error_code unused;
  return std::hash<std::string>()(fmt::format("{} {} {}", path.string(), fs::file_size(path, unused),
                                              fs::last_write_time(path, unused).time_since_epoch().count()));
}

std::uint64_t stamp_of_folder(const fs::path& folder) {
  constexpr int most_entries = 200000;
  std::uint64_t stamp = 0;
  std::error_code error;
  std::error_code unused;
  fs::recursive_directory_iterator walk(folder, fs::directory_options::skip_permission_denied, error);
  for (int count = 0; !error && walk != fs::end(walk) && count < most_entries; walk.increment(error), ++count) {
    if (walk->path().filename().string().starts_with('.')) {
      walk.disable_recursion_pending();
    } else if (is_code(*walk, unused)) {
      stamp += stamp_of(walk->path());
    }
  }
  return stamp;
}

}  // namespace

std::string code_stamp(const std::vector<std::string>& command, const fs::path& folder) {
  std::uint64_t stamp = stamp_of_folder(folder);
  for (const std::string& word : command) {
    std::error_code unused;
    const fs::path path = process::find_program(word).value_or(word.substr(0, word.find("::")));
    stamp += fs::is_directory(path, unused)      ? stamp_of_folder(path)
             : fs::is_regular_file(path, unused) ? stamp_of(path)
                                                 : 0;
  }
  return fmt::format("{:016x}", stamp);
}

}  // namespace opvet::flaky
