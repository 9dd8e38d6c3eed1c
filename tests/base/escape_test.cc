#include "base/escape.h"

#include <gtest/gtest.h>

#include <string>

#include "base/check.h"
#include "tests/math/error_of.h"

namespace paddle_lite {
namespace {

TEST(EscapeTest, ControlCharactersBecomeText) {
  EXPECT_EQ(EscapeControls("\x1b[2J\a\x7f"), R"(\u001b[2J\u0007\u007f)");
  EXPECT_EQ(EscapeControls(std::string("a\0b\r\n\t", 6)), R"(a\u0000b\r\n\t)");
  EXPECT_EQ(EscapeControls("\xc2\x9b \xe2\x80\xa8"), R"(\u009b \u2028)");
  EXPECT_EQ(EscapeControls(std::string{'\xe2', '\x80', '\xae'}), R"(\u202e)");
}

TEST(EscapeTest, BytesThatAreNotUtf8AreShownInHex) {
  EXPECT_EQ(EscapeControls("caf\xe9 \x9b"), R"(caf\xe9 \x9b)");
  EXPECT_EQ(EscapeControls("\xc0\x9b \xed\xa0\x80 \xe2\x82"), R"(\xc0\x9b \xed\xa0\x80 \xe2\x82)");
}

TEST(EscapeTest, OrdinaryTextAndEscapedTextStayAsTheyAre) {
  for (const char* text : {"café ‘猫’ 🙂", R"(C:\new\u001b)", ""})
    EXPECT_EQ(EscapeControls(text), text);
}

TEST(EscapeTest, LayoutIsKeptOnRequest) {
  EXPECT_EQ(EscapeControls("a\tb\nc\r", KeepLayout::kLinesAndTabs), "a\tb\nc\\r");
  EXPECT_EQ(EscapeControls("a\n  b\nc", KeepLayout::kIndentedLines), "a\n  b\\nc");
}

TEST(EscapeTest, EveryErrorIsEscaped) {
  EXPECT_EQ(ErrorOf([] { Fail("got \"{}\"", "\x1b[2J\nerror: fake"); }),
            R"(got "\u001b[2J\nerror: fake")");
}

}  // namespace
}  // namespace paddle_lite
