#include "paddle_lite/data/word_cutter.h"

#include <gtest/gtest.h>

#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// Both the training sentence and the result have spaces between their words.
std::string CutAfterLearning(std::string_view training, std::string_view text) {
  WordCutter learner;
  for (int copy = 0; copy < 2; ++copy) learner.Learn(Sentence::OfWords(SplitList(training, ' ')));
  learner.FinishLearning();
  const Sentence sentence = WordCutter(Vocabulary(learner.rules().ToTensor())).Cut(text);
  std::string words;
  for (int64_t i = 0; i < sentence.size(); ++i) (words += i > 0 ? " " : "") += sentence[i];
  return words;
}

TEST(WordCutterTest, WithoutEvidenceEachMarkIsAWord) {
  EXPECT_EQ(CutAfterLearning("plain words", "Ada's AB-1, (a@b.c)"),
            "Ada 's AB - 1 , ( a @ b . c )");
}

TEST(WordCutterTest, AMarkJoinsWhereItDidInTraining) {
  const char* training = "order AB-123 is well - known , at 1,000 or 5% #tag .";
  EXPECT_EQ(CutAfterLearning(training, "(XK-9), long-lost,2,500 at 70%. #new"),
            "( XK-9 ) , long - lost , 2,500 at 70% . #new");
  EXPECT_EQ(CutAfterLearning("Cut at spaces, only.", "Ada ran, fast."), "Ada ran, fast.");
}

TEST(WordCutterTest, AnAddressStaysWholeWhateverMarksItHas) {
  const char* training = "mail ada@example.com - or see http://a.org . then stop";
  EXPECT_EQ(CutAfterLearning(training, "To:b_c-d+e@mail.x.co.uk's, <https://b.net/x?y=1>."),
            "To : b_c-d+e@mail.x.co.uk 's , < https://b.net/x?y=1 > .");
  EXPECT_EQ(CutAfterLearning(training, "http://b.net/, ok"), "http://b.net/ , ok");
}

TEST(WordCutterTest, RecurringWordsStayWhole) {
  EXPECT_EQ(CutAfterLearning("e-mail is well - known , up - to - date", "e-mail, e-book"),
            "e-mail , e - book");
  EXPECT_EQ(CutAfterLearning("I do n't see Ada 's", "Bob’s can’t"), "Bob ’s ca n’t");
  EXPECT_EQ(CutAfterLearning("de l' eau", "l'air"), "l' air");
  EXPECT_EQ(CutAfterLearning("我 在 北京", "北京在下雨"), "北京 在 下 雨");
}

}  // namespace
}  // namespace paddle_lite
