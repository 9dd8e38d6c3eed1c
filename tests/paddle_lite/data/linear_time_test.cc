// Texts that a quadratic loop would take many minutes for.

#include <gmock/gmock.h>

#include "paddle_lite/data/sentence.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

std::string RepeatedPiece(std::string_view piece, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece;
  return text;
}

TEST(LinearTimeTest, ARunOfMarksIsPutInCanonicalOrder) {
  constexpr int kPairs = 200'000;
  // The dot below goes before the accents, which keep their order, and composes with the letter.
  EXPECT_EQ(FoldCase("A\u0301\u0300\u0323b"), "\u1EA1\u0301\u0300b");
  EXPECT_TRUE(FoldCase("A" + RepeatedPiece("\u0301\u0323", kPairs)) ==
              "\u1EA1" + RepeatedPiece("\u0323", kPairs - 1) + RepeatedPiece("\u0301", kPairs));
}

TEST(LinearTimeTest, AWordIsCutAtEachOfItsApostrophes) {
  constexpr int kApostrophes = 500'000;
  const Sentence sentence = Sentence::Of("a" + RepeatedPiece("’b", kApostrophes));
  ASSERT_EQ(sentence.size(), kApostrophes + 1);
  EXPECT_EQ(sentence[kApostrophes], "’b");
}

}  // namespace
}  // namespace paddle_lite
