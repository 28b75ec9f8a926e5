#include "opvet/catch2.hpp"

TEST_CASE("open") {
  OPVET_REQUIRES([] { return true; });
  SUCCEED();
}

TEST_CASE("closed") {
  OPVET_REQUIRES("cuda>=29");
  FAIL("the body ran");
}
