#include "support/text.hpp"

#include <gmock/gmock.h>

#include <array>
#include <cstdio>
#include <random>

namespace opvet {
namespace {

using testing::ElementsAre;
using namespace std::string_literals;

const std::string replacement = "\xEF\xBF\xBD";

TEST(Text, TrimTakesBlanksFromTheEndsOnly) {
  EXPECT_EQ(trim(" \t a b\r\n"), "a b");
  EXPECT_EQ(trim(" \n"), "");
  EXPECT_EQ(trim(""), "");
}

TEST(Text, SplitKeepsEmptyPieces) {
  EXPECT_THAT(split(",a,,b,", ','), ElementsAre("", "a", "", "b", ""));
  EXPECT_THAT(split("", ','), ElementsAre(""));
}

TEST(Text, LowerLeavesOtherScriptsAlone) { EXPECT_EQ(lower("AVX-512 @[É"), "avx-512 @[É"); }

TEST(Text, CountsAgreeWithTheirNoun) {
  EXPECT_EQ(count_of(0, "case"), "0 cases");
  EXPECT_EQ(count_of(1, "case"), "1 case");
}

TEST(Text, ValidUtf8KeepsEveryLengthOfCharacter) {
  const std::string text = "a\0é€😀"s;
  EXPECT_EQ(valid_utf8(text), text);
}

TEST(Text, ValidUtf8ReplacesEachStrayByte) {
  const std::string twice = replacement + replacement;
  EXPECT_EQ(valid_utf8("a\xFFz"), "a" + replacement + "z");
  EXPECT_EQ(valid_utf8("\xE2\x82"), twice) << "cut short";
  EXPECT_EQ(valid_utf8("\xE2z!"), replacement + "z!") << "what follows a lead byte is kept";
  EXPECT_EQ(valid_utf8("\xC0\x80"), twice) << "overlong";
  EXPECT_EQ(valid_utf8("\xED\xA0\x80"), twice + replacement) << "a surrogate";
  EXPECT_EQ(valid_utf8("\xF4\x90\x80\x80"), twice + twice) << "past U+10FFFF";
}

TEST(Text, PrintableSpellsOutControlCharacters) {
  EXPECT_EQ(printable("a\nb\r\t\x1b[2J\x7f\0é"s), "a\\nb\\x0d\\x09\\x1b[2J\\x7f\\x00é");
  EXPECT_EQ(printable("\xC2\x9B"), "\\x9b") << "the one-character form of ESC [";
  EXPECT_EQ(printable("\x9B"), replacement);
}

TEST(Text, PrintableIsValidAndFreeOfControlsForAnyBytes) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(random() % 12, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    const std::string shown = printable(bytes);
    ASSERT_EQ(valid_utf8(shown), shown);
    ASSERT_EQ(printable(shown), shown);
    for (const unsigned char byte : shown) ASSERT_TRUE(byte >= 0x20 && byte != 0x7F);
  }
}

TEST(Text, PlainWordsAreNotQuoted) { EXPECT_EQ(shell_quote("tests/a.py::test_b"), "tests/a.py::test_b"); }

TEST(Text, AShellGetsQuotedWordsBackUnchanged) {
  const std::vector<std::string> words = {"",    "a b",  "it's", "'",  "\"",   "$HOME", "`echo`", "$(echo)",
                                          "a;b", "a\nb", "*",    "\\", "[17]", "~",     "#",      "é\xFF"};
  std::FILE* const shell =
      ::popen(("printf '<%s>' " + shell_join(words)).c_str(), "r");  // NOLINT: the shell is the oracle
  ASSERT_NE(shell, nullptr);
  std::array<char, 256> printed{};
  const std::size_t size = std::fread(printed.data(), 1, printed.size(), shell);
  ASSERT_EQ(::pclose(shell), 0);
  std::string expected;
  for (const std::string& word : words) expected += "<" + word + ">";
  EXPECT_EQ(std::string(printed.data(), size), expected);
}

}  // namespace
}  // namespace opvet
