// Vets the four versions of get_valid_counts on a GPU. Exits 3 where there is none.

#include <iostream>
#include <stdexcept>

#include "get_valid_counts_cuda.hpp"
#include "vetting.hpp"

int main() try {
  using namespace detection::gpu;
  return detection::vet_all({get_valid_counts, get_valid_counts_dirty_scratch, get_valid_counts_racy_counter,
                             get_valid_counts_partial_barrier},
                            "cuda");
} catch (const std::invalid_argument& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
