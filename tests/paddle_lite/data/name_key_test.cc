#include "paddle_lite/data/name_key.h"

#include <gtest/gtest.h>

#include <string>

namespace paddle_lite {
namespace {

TEST(NameKeyTest, IgnoresCaseSpacingAndUnicodeForm) {
  for (const char* name : {"True", "TRUE", "true", " true\t", "\uFEFFTrue\u200B", "ＴＲＵＥ"})
    EXPECT_EQ(NameKey(name), "true") << name;
  for (const char* name : {"São Paulo", "SA\u0303O  PAULO", "são\u00A0paulo\u00A0", "São\r\nPaulo"})
    EXPECT_EQ(NameKey(name), "são paulo") << name;
  EXPECT_EQ(NameKey("Straße"), NameKey("STRASSE"));
  EXPECT_EQ(NameKey("O\u2019Brien"), "o'brien");
  EXPECT_EQ(NameKey("Acme Inc."), "acme inc");
  EXPECT_EQ(NameKey("Inc.", /*keep_case=*/true), "Inc.");
  EXPECT_EQ(NameKey("..."), "...");
  EXPECT_NE(NameKey("a b"), NameKey("ab"));
  EXPECT_NE(NameKey("côte"), NameKey("cote"));
  EXPECT_EQ(NameKey(" \u200B"), "");
}

TEST(NameKeyTest, SingleLettersAndTheOptionKeepCase) {
  EXPECT_EQ(NameKey(" A"), "A");
  EXPECT_EQ(NameKey("a"), "a");
  EXPECT_EQ(NameKey("E\u0301 "), "É");
  EXPECT_EQ(NameKey(" aB  E\u0301", /*keep_case=*/true), "aB É");
  EXPECT_EQ(NameKey("7.0", /*keep_case=*/true), "7");
}

TEST(NameKeyTest, WholeNumbersLoseTheirFraction) {
  for (const char* name : {"7", "7.0", "7.00", "7,0", " 7.0 ", "7.000000000000000000e+00"})
    EXPECT_EQ(NameKey(name), "7") << name;
  EXPECT_EQ(NameKey("-12.0"), "-12");
  EXPECT_EQ(NameKey("-0.0"), "0");
  EXPECT_EQ(NameKey("1.25E+03"), "1250");
  EXPECT_EQ(NameKey("1e+16"), "10000000000000000");
  EXPECT_EQ(NameKey("12345678901234567891.0"), "12345678901234567891");
  for (const char* name : {"007", "07.0", "3.10", "7,000", "7.", "1.0.0", "1e5", "1.25e+01", "-"})
    EXPECT_EQ(NameKey(name), name);
}

TEST(NameKeyTest, TakesAnyBytes) {
  EXPECT_EQ(NameKey("É\xFF-AB"), "é\xFF-ab");
  // Sorting these marks as one run would take minutes.
  std::string marks = "x";
  for (int i = 0; i < 200'000; ++i) marks += "\u0301\u0316";
  EXPECT_EQ(NameKey(marks).size(), marks.size());
}

}  // namespace
}  // namespace paddle_lite
