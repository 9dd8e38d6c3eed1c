// What a host is told of categories that training did not see.

#include <array>

#include "paddle_lite/c_api.h"
#include "tests/paddle_lite/allocation_count.h"
#include "tests/paddle_lite/api/served_model.h"

namespace paddle_lite {
namespace {

class UnseenValuesTest : public ServingTest {
 protected:
  UnseenValuesTest() { PriceModel().Save(PathOf("model.safetensors")); }

  Model Load(const std::function<void(const std::string&)>& on_notice) const {
    return Model::Load(PathOf("model.safetensors"), {.on_notice = on_notice});
  }

  static void PredictWoods(Predictor& predictor, const std::array<const char*, 3>& woods) {
    predictor.Predict({{"size", {1, 5, 2, 6, 3, 5}}, {"wood", woods}});
  }
};

TEST_F(UnseenValuesTest, APredictorListsThemEachTimeAndGivesNoticeOnce) {
  std::vector<std::string> notices;
  Predictor predictor(Load([&](const std::string& notice) { notices.push_back(notice); }));
  PredictWoods(predictor, {"oak", "pine", "oak"});
  EXPECT_TRUE(predictor.unseen().empty() && notices.empty());

  PredictWoods(predictor, {"oak", "teak\a", "elm"});
  ASSERT_EQ(predictor.unseen().size(), 1U);
  EXPECT_THAT(predictor.unseen()[0], testing::FieldsAre("wood", 2, 1, "teak\a"));
  PredictWoods(predictor, {"ash", "oak", "oak"});
  EXPECT_THAT(predictor.unseen()[0], testing::FieldsAre("wood", 1, 0, "ash"));
  EXPECT_THAT(notices, testing::ElementsAre(testing::HasSubstr(
                           R"(layer "wood" (data): 2 values count as unseen in training, the )"
                           R"(first in sample 1: "teak\u0007")")));

  PredictWoods(predictor, {"oak", "oak", "oak"});
  EXPECT_TRUE(predictor.unseen().empty());
}

TEST_F(UnseenValuesTest, AWarmPredictorAllocatesNothingForTheFirstOne) {
  if (!kCountsAllocations) GTEST_SKIP() << "this build cannot count allocations";
  int notices = 0;
  Predictor predictor(Load([&](const std::string&) { ++notices; }));
  PredictWoods(predictor, {"oak", "pine", "oak"});
  const int64_t before = AllocationCount();
  PredictWoods(predictor, {"oak", "teak\a", "elm"});
  EXPECT_EQ(AllocationCount(), before);
  EXPECT_EQ(notices, 1);
}

TEST_F(UnseenValuesTest, ASearcherAndATrainerTellOfThemToo) {
  int notices = 0;
  const auto count = [&](const std::string&) { ++notices; };
  const Model model = Load(count);
  Searcher searcher(Index(model, {.layers = {"kind"}}));
  searcher.Search("teak");
  ASSERT_EQ(searcher.unseen().size(), 1U);
  EXPECT_EQ(searcher.unseen()[0].first_value, "teak");
  Trainer(model, {}, {.threads = 1, .on_notice = count})
      .Step({{"size", {1, 5}}, {"wood", "teak"}, {"price", 50}});
  EXPECT_EQ(notices, 2);
}

TEST_F(UnseenValuesTest, TheCApiListsThem) {
  PaddleLiteModel* model = paddle_lite_load_model(PathOf("model.safetensors").c_str());
  PaddleLitePredictor* predictor = paddle_lite_new_predictor(model, "kind", 1, 1);
  const std::array woods = {"oak", "teak"};
  PaddleLiteInput input{"wood", PADDLE_LITE_TEXT, static_cast<const void*>(woods.data()), 2};
  ASSERT_NE(paddle_lite_predict(predictor, &input, 1), nullptr) << paddle_lite_error();
  const PaddleLiteUnseenValues* unseen = nullptr;
  ASSERT_EQ(paddle_lite_unseen(predictor, &unseen), 1);
  EXPECT_THAT(*unseen, testing::FieldsAre(testing::StrEq("wood"), 1, 1, testing::StrEq("teak")));
  input.value_count = 1;
  paddle_lite_predict(predictor, &input, 1);
  EXPECT_EQ(paddle_lite_unseen(predictor, nullptr), 0);
  EXPECT_EQ(paddle_lite_unseen(nullptr, nullptr), -1);
  paddle_lite_free_predictor(predictor);
  paddle_lite_free_model(model);
}

TEST_F(UnseenValuesTest, ANoticeAboutAFileEscapesTheValue) {
  std::string notices;
  Load([&](const std::string& notice) {
    notices += notice;
  }).Predict({Write("in.csv", "width,height,wood\n1,5,\x1b[2Jteak\n")}, PathOf("out.jsonl"));
  EXPECT_THAT(notices, testing::HasSubstr(R"("\u001b[2Jteak")"));
}

}  // namespace
}  // namespace paddle_lite
