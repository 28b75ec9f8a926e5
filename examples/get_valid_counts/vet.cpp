// Vets the four versions of get_valid_counts on the CPU.

#include "vetting.hpp"

int main() {
  using namespace detection;
  const auto on_cpu = [](void (*version)(const Arguments&)) {
    return [version](const Arguments& arguments, opvet::CudaStream /*stream*/) { version(arguments); };
  };
  return vet_all({on_cpu(get_valid_counts), on_cpu(get_valid_counts_dirty_scratch),
                  on_cpu(get_valid_counts_racy_counter), on_cpu(get_valid_counts_partial_barrier)},
                 "cpu");
}
