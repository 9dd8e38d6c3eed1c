#include "paddle_lite/data/tag_scheme.h"

#include <gmock/gmock.h>

#include <cmath>

#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

using testing::ElementsAre;

TEST(TagSchemeTest, OtherSchemesBecomeIob2) {
  const auto converted = [](const char* text) {
    std::vector<std::string> tags = SplitList(text, ' ');
    ConvertToIob2(tags);
    return tags;
  };
  EXPECT_EQ(converted("I-A I-A B-A O I-A I-B"), SplitList("B-A I-A B-A O B-A B-B", ' '));
  EXPECT_EQ(converted("S-A B-A I-A E-A I-A U-A L-A"),
            SplitList("B-A B-A I-A I-A B-A B-A B-A", ' '));
  EXPECT_EQ(converted("B-A M-A m-a E_A o S-A"), SplitList("B-A I-A I-a I-A O B-A", ' '));
  EXPECT_EQ(converted("NOUN S-V"), SplitList("NOUN S-V", ' '));
}

TEST(TagSchemeTest, BmesWithoutTypesMarksSpans) {
  const TagScheme scheme({"B", "M", "E", "S"}, /*is_iob2=*/true);
  EXPECT_THAT(scheme.SpansOf(std::vector<int32_t>{0, 1, 2, 3, 0, 2}),
              ElementsAre(TagSpan{"", 0, 3}, TagSpan{"", 3, 4}, TagSpan{"", 4, 6}));
  EXPECT_FALSE(TagScheme({"S", "M"}, /*is_iob2=*/true).has_spans());
}

TEST(TagSchemeTest, ExactRulesDoNotReadBmes) {
  std::vector<std::string> tags = {"B-A", "M-A", "E-A"};
  ConvertToIob2(tags, NameRules::kExact);
  EXPECT_THAT(tags, ElementsAre("B-A", "M-A", "E-A"));
  EXPECT_FALSE(TagScheme(tags, /*is_iob2=*/true, /*reads_bmes=*/false).has_spans());
}

TEST(TagSchemeTest, ViterbiFindsTheBestOfAllValidSequences) {
  const TagScheme scheme({"I-A", "O", "B-A", "B-B", "I-B"}, /*is_iob2=*/true);
  const auto is_valid = [](int before, int tag) {
    return (tag != 0 || before == 0 || before == 2) && (tag != 4 || before >= 3);
  };
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<float> logits(20);
    for (int i = 0; i < 20; ++i)
      logits[i] = std::sin(static_cast<float>((trial + 1) * (i * i + 3)));
    std::vector<int32_t> best;
    float best_score = -INFINITY;
    for (int code = 0; code < 625; ++code) {
      const std::vector<int32_t> tags = {code % 5, code / 5 % 5, code / 25 % 5, code / 125};
      float score = 0;
      for (int i = 0; i < 4; ++i)
        score += is_valid(i == 0 ? 1 : tags[i - 1], tags[i]) ? logits[5 * i + tags[i]] : -INFINITY;
      if (score > best_score) std::tie(best_score, best) = std::pair(score, tags);
    }
    EXPECT_EQ(scheme.Decode(logits), best) << "trial " << trial;
  }
}

TEST(TagSchemeTest, WithoutViterbiASpanThatStartsInsideIsRepaired) {
  const TagScheme scheme({"O", "B-A", "I-A"}, /*is_iob2=*/false);
  EXPECT_THAT(scheme.Decode(std::vector<float>{1, 0, 2, 0, 0, 1, 1, 0, 0}), ElementsAre(1, 2, 0));
}

}  // namespace
}  // namespace paddle_lite
