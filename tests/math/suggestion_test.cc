#include "math/suggestion.h"

#include <gtest/gtest.h>

namespace paddle_lite {
namespace {

TEST(SuggestTest, OffersTheNearestWord) {
  EXPECT_EQ(Suggest("lokup", {"fc", "lookup", "dropout"}), "; did you mean \"lookup\"?");
  EXPECT_EQ(Suggest("RELU", {"gelu", "relu"}), "; did you mean \"relu\"?");
}

TEST(SuggestTest, ListsTheChoicesWhenNoneIsNear) {
  EXPECT_EQ(Suggest("transformer", {"fc", "add"}), "; expected one of: fc, add");
  EXPECT_TRUE(Suggest("transformer", std::vector<std::string>(99, "fc")).ends_with("fc, ..."));
  EXPECT_EQ(Suggest("fc", {}), "");
}

}  // namespace
}  // namespace paddle_lite
