#include "formats/tensors/mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <string>

#include "support/input_error.hpp"

namespace opvet {
namespace {

const auto page_size = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
std::atomic<std::uintptr_t> lost_page = 0;
std::string lost_file;

/// Lets the reader go on over zeros. Its result is thrown away.
void replace_page(int number, siginfo_t* info, void* /*context*/) {
  const std::uintptr_t page = reinterpret_cast<std::uintptr_t>(info->si_addr) / page_size * page_size;
  constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  if (info->si_code == BUS_ADRERR &&
      ::mmap(reinterpret_cast<void*>(page), page_size, PROT_READ, flags, -1, 0) != MAP_FAILED) {
    lost_page = page;
  } else {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

class Handler {
 public:
  Handler() {
    struct sigaction ours{};
    ours.sa_sigaction = replace_page;
    ours.sa_flags = SA_SIGINFO;
    ::sigaction(SIGBUS, &ours, &previous_);
  }
  Handler(const Handler&) = delete;
  Handler& operator=(const Handler&) = delete;
  ~Handler() { ::sigaction(SIGBUS, &previous_, nullptr); }

 private:
  struct sigaction previous_{};
};

}  // namespace

std::shared_ptr<const char> map_bytes(const Descriptor& file, std::size_t size, const std::filesystem::path& path) {
  void* const start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) throw_file_error(path, "mapped");
  return {static_cast<const char*>(start), [start, size, name = path.string()](const char* /*start*/) mutable {
            if (lost_file.empty() && lost_page - reinterpret_cast<std::uintptr_t>(start) < size) lost_file.swap(name);
            ::munmap(start, size);
          }};
}

void guarding_mappings(const std::function<void()>& read) {
  const Handler handler;
  lost_page = 0;
  lost_file.clear();
  read();
  if (lost_page != 0) throw InputError(lost_file, "was cut short, or became unreadable, while it was being read");
}

}  // namespace opvet
