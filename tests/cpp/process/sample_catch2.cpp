#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "mishap.hpp"

// NOLINTBEGIN(bugprone-chained-comparison): that is how Catch2 takes an expression apart.

namespace {
int counter = 0;
}

TEST_CASE("passes", "[quick]") { CHECK(counter < 100); }
TEST_CASE("-odd, \"name\" [x] ~\\") { counter += 100; }
TEST_CASE("fails", "[quick]") {
  SECTION("inner") { CHECK(1 + 1 == 3); }
}
TEST_CASE("has mishap") { have_mishap(); }

// NOLINTEND(bugprone-chained-comparison)
