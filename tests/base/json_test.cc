#include "base/json.h"

#include <gmock/gmock.h>

namespace paddle_lite {
namespace {

TEST(JsonTest, ThePartsOfAListOrAnObjectStayAsTheyAreWritten) {
  EXPECT_THAT(ItemsAsWritten(R"( [ 1.50 ,"a\",]\\", {"b": [1, 2]}, []] )"),
              testing::ElementsAre("1.50", R"("a\",]\\")", R"({"b": [1, 2]})", "[]"));
  EXPECT_THAT(ItemsAsWritten("[ ]"), testing::IsEmpty());
  EXPECT_THAT(MembersAsWritten(R"({"z:": 1, "a": ""})"),
              testing::ElementsAre(testing::Pair("z:", "1"), testing::Pair("a", R"("")")));
}

}  // namespace
}  // namespace paddle_lite
