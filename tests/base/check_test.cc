#include "base/check.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace paddle_lite {
namespace {

TEST(AtPlaceTest, PutsThePlaceBeforeAnErrorsMessage) {
  EXPECT_EQ(AtPlace("a.txt", [] { return 3; }), 3);
  EXPECT_THAT([] { AtPlace("a.txt", [] { Fail("empty"); }); },
              testing::ThrowsMessage<Error>(testing::StrEq("a.txt: empty")));
}

}  // namespace
}  // namespace paddle_lite
