#include "base/suggestion.h"

#include <gtest/gtest.h>

#include <utility>

namespace paddle_lite {
namespace {

TEST(SuggestTest, OffersTheNearestWord) {
  EXPECT_EQ(Suggest("lokup", {"fc", "lookup", "dropout"}), "; did you mean \"lookup\"?");
  EXPECT_EQ(Suggest("RELU", {"gelu", "relu"}), "; did you mean \"relu\"?");
}

TEST(SuggestTest, OffersTheWordForCommonSlips) {
  for (const auto& [word, meant] : {std::pair{"trian", "train"},
                                    {"LayerNorm", "layer_norm"},
                                    {"batch-size", "batch_size"},
                                    {"lerning_rat", "learning_rate"},
                                    {"conv2d", "conv"},
                                    {"cafe", "café"}}) {
    EXPECT_EQ(Suggest(word, {"other", meant}), std::string("; did you mean \"") + meant + "\"?");
  }
}

TEST(SuggestTest, OffersNoUnrelatedWord) {
  for (const auto& [word, unrelated] : {std::pair{"label", "layer"},
                                        {"linear", "lookup"},
                                        {"relu6", "silu"},
                                        {"loss", "lstm"},
                                        {"group_norm", "rms_norm"},
                                        {"batch_size", "batch_norm"},
                                        {"test_data", "train_data"},
                                        {"x", "y"},
                                        {"猫", "狗"},
                                        {"", "fc"}}) {
    EXPECT_EQ(Suggest(word, {unrelated}), std::string("; expected one of: ") + unrelated);
  }
}

TEST(SuggestTest, ListsTheChoicesWhenNoneIsNear) {
  EXPECT_EQ(Suggest("transformer", {"fc", "add"}), "; expected one of: fc, add");
  EXPECT_TRUE(Suggest("transformer", std::vector<std::string>(99, "fc")).ends_with("fc, ..."));
  EXPECT_EQ(Suggest("fc", {}), "");
}

}  // namespace
}  // namespace paddle_lite
