#include <gtest/gtest.h>

#include <span>
#include <string>

#include "base/base64.h"

namespace paddle_lite {
namespace {

TEST(Base64Test, EncodesAndDecodesEachLengthOfPadding) {
  for (const auto& [bytes, text] : {std::pair<std::string, std::string>{"", ""},
                                    {"f", "Zg=="},
                                    {"fo", "Zm8="},
                                    {"foobar", "Zm9vYmFy"},
                                    {"\xfb\xff\xfe", "+//+"}}) {
    EXPECT_EQ(EncodeBase64(std::as_bytes(std::span(bytes))), text);
    EXPECT_EQ(DecodeBase64(text), bytes);
  }
}

TEST(Base64Test, DecodesTheUsualVariantsAndNothingElse) {
  EXPECT_EQ(DecodeBase64("Zg"), "f");
  EXPECT_EQ(DecodeBase64("Zm9v\r\nYg==\n"), "foob");
  EXPECT_EQ(DecodeBase64("-__-"), "\xfb\xff\xfe");
  for (const char* text : {"Zm9vY", "Zg==Zg==", "Zm*v", "\xc3\xa9"})
    EXPECT_EQ(DecodeBase64(text), std::nullopt) << text;
}

}  // namespace
}  // namespace paddle_lite
