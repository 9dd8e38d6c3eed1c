#include "paddle_lite/generation/logits_processors.h"
#include <gmock/gmock.h>

#include <cmath>

namespace paddle_lite {
namespace {

using testing::ElementsAre;

// The logits of the ids 5 to 8, after the prompt 5 9 and the drawn tokens 6 6 7.
std::vector<float> ProcessedLogits(const schema::GenerateRequest& options) {
  const std::vector<int32_t> ids = {5, 9, 6, 6, 7};
  std::vector<float> logits = {4, 4, -4, 4};
  std::vector<float> scratch;
  ProcessLogits(options, {ids, std::span(ids).last(3), logits, 5}, scratch);
  return logits;
}

TEST(LogitsProcessorsTest, TheRepetitionPenaltyCountsEachTokenOfTheContextOnce) {
  schema::GenerateRequest options;
  options.set_repetition_penalty(2);
  EXPECT_THAT(ProcessedLogits(options), ElementsAre(2, 2, -8, 4));
}

TEST(LogitsProcessorsTest, FrequencyAndPresenceCountOnlyTheDrawnTokens) {
  schema::GenerateRequest options;
  options.set_repetition_penalty(1);
  options.set_frequency_penalty(0.25F);
  EXPECT_THAT(ProcessedLogits(options), ElementsAre(4, 3.5, -4.25, 4));
  options.set_presence_penalty(-1);
  EXPECT_THAT(ProcessedLogits(options), ElementsAre(4, 4.5, -3.25, 4));
}

TEST(LogitsProcessorsTest, AMaskForbidsEveryOtherIdWhateverItsBias) {
  std::vector<float> logits(130, 1);
  std::vector<float> scratch;
  // The logits are for the ids 5 to 134. The mask allows 3, 6, 63 and 64, and ends at 127.
  const std::vector<uint64_t> mask = {(uint64_t{1} << 63) + 0b1001000, 1};
  const LogitBias bias = ParseLogitBias(R"({"6": -2.5, "7": 100})", {5, 130});
  const std::vector<int32_t> end_ids = {9};
  ApplyLimits({bias, mask}, end_ids, {{}, {}, logits, 5}, scratch);
  std::vector<float> expected(130, -INFINITY);
  expected[6 - 5] = -1.5;
  expected[9 - 5] = expected[63 - 5] = expected[64 - 5] = 1;
  EXPECT_EQ(logits, expected);

  ApplyLimits({.may_end = false}, end_ids, {{}, {}, logits, 5}, scratch);
  expected[9 - 5] = -INFINITY;
  EXPECT_EQ(logits, expected);
}

}  // namespace
}  // namespace paddle_lite
