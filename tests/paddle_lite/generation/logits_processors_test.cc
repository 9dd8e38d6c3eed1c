#include "paddle_lite/generation/logits_processors.h"
#include <gmock/gmock.h>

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

}  // namespace
}  // namespace paddle_lite
