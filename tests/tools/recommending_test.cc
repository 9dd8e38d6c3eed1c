// Histories, ranking metrics, exclusions and unknown users.

#include "tests/tools/table_test.h"

namespace paddle_lite {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RecommendingTest : public TableTest {
 protected:
  // User u has had the items u, u + 1 and so on to u + 5, counted modulo 12, in a file that is not
  // in order of time. The item "hit" is the first of them all.
  Outcome TrainOnLog() const {
    Write("log.csv", Rows("time,user,item", 48 * 7, [](int i) {
            const int user = i % 48;
            const int step = i / 48 * 3 % 7;
            return fmt::format("2025-01-0{},u{},{}", step + 1, user,
                               step == 0 ? "hit" : fmt::format("i{}", (user + step - 1) % 12));
          }));
    return Succeed("train --config=" PADDLE_LITE_SOURCE_DIR
                   "/examples/history_recommender.prototxt "
                   "--train_data=log.csv --save_dir=run --batch_size=8 --num_passes=25");
  }

  std::vector<std::string> NamesFor(const std::string& query, const std::string& flags) const {
    Write("q.txt", query + '\n');
    const auto line =
        nlohmann::json::parse(Succeed(std::string("nearest --input=q.txt") + kModel + flags).out);
    std::vector<std::string> names;
    for (const auto& each : line["nearest"]) names.push_back(each["name"]);
    return names;
  }
};

TEST_F(RecommendingTest, AUsersNameOrAListOfItemsGivesTheNextItem) {
  EXPECT_THAT(TrainOnLog().out, HasSubstr("recall@1 1.0000"));
  EXPECT_THAT(NamesFor("u3", "--k=1"), ElementsAre("i9"));
  EXPECT_THAT(NamesFor(R"({"items": ["i1", "i2", "new", "i3"]})", "--k=1"), ElementsAre("i4"));
  EXPECT_THAT(NamesFor("u3", "--k=99 --exclude=log.csv"),
              testing::UnorderedElementsAre("i9", "i10", "i11", "i0", "i1", "i2"));
  EXPECT_THAT(NamesFor(R"({"items": "i1 i2"})", "--k=99 --exclude=log.csv"), testing::SizeIs(11));
  Write("stock.csv", "item\ni5\nnew\ni9\n");
  EXPECT_THAT(NamesFor(R"({"user": "u3", "items": 2})", "--candidates=stock.csv"),
              ElementsAre("i9", "i5"));
  EXPECT_THAT(Succeed(std::string("test --test_data=log.csv") + kModel).err,
              HasSubstr("in their user's history already"));
  EXPECT_THAT(NamesFor("stranger", "--k=1"), ElementsAre("hit"));
  EXPECT_THAT(Succeed(std::string("nearest --input=q.txt") + kModel).err,
              HasSubstr("the most popular items"));

  Write("next.csv", "user,item\nu3,i9\nu0,i6\nstranger,hit\nu1,new\n");
  const auto result = ResultOf(std::string("test --test_data=next.csv --exclude=log.csv") + kModel);
  for (const char* metric : {"recall@1", "ndcg@10", "mrr"}) EXPECT_DOUBLE_EQ(result[metric], 0.75);
}

TEST_F(RecommendingTest, ALogWithoutItsTimesIsRefused) {
  Write("log.csv", "user,item,timestamp\nu,a,1\nu,b,2\n");
  EXPECT_THAT(
      FailureOf("train --config=" PADDLE_LITE_SOURCE_DIR
                "/examples/history_recommender.prototxt --train_data=log.csv --save_dir=run"),
      HasSubstr("log.csv:2: column \"time\": expected one time in each row of a log; if its column "
                "has another name, set `time_column`"));
}

// An item's score is about its price times the user's taste.
TEST_F(RecommendingTest, AnItemWithFeaturesIsRankedAmongAllThoseOfTraining) {
  Write("net.prototxt", R"(model {
    layer { name: "taste" type: "data" data { shape: 1 } }
    layer { name: "item" type: "data" data { category {} } }
    layer { name: "price" type: "data" data { shape: 1 } }
    layer { name: "own" type: "lookup" input: "item" size: 1 lookup { init_std: 0.001 } }
    layer { name: "vector" type: "add" input: ["price", "own"] }
    layer { name: "loss" type: "in_batch_softmax" input: ["taste", "vector", "item"] } })");
  Write("t.csv",
        Rows("taste,item,price", 40, [](int i) { return fmt::format("1,i{0},{0}", i % 20); }));
  Succeed(std::string(kTrain) + "--train_data=t.csv");
  Write("q.csv", "taste,item,price\n1,i17,17\n1,new,15.5\n");
  auto result = ResultOf(std::string("test --test_data=q.csv") + kModel);
  EXPECT_DOUBLE_EQ(result["mrr"], (1.0 / 3 + 1.0 / 5) / 2);
  EXPECT_DOUBLE_EQ(result["ndcg@10"], (1 / std::log2(4) + 1 / std::log2(6)) / 2);
  Write("had.csv", "taste,item\n1,i19\n1,i19\n1,i17\n2,i18\n");
  result = ResultOf(std::string("test --test_data=q.csv --exclude=had.csv") + kModel);
  EXPECT_DOUBLE_EQ(result["mrr"], (1.0 / 2 + 1.0 / 3) / 2);
  EXPECT_THAT(NamesFor("1", "--k=2 --exclude=had.csv"), ElementsAre("i18", "i16"));
  Succeed(
      "train --config=net.prototxt --train_data=q.csv --init_model=run/model.safetensors "
      "--save_dir=run --overwrite");
  EXPECT_THAT(NamesFor("1", "--k=99"), testing::SizeIs(21));
}

TEST_F(RecommendingTest, AnUnknownUserGetsTheMostPopularOfTheCandidates) {
  Write("t.csv", Rows("user,item", 90, [](int i) {
          return fmt::format("u{},i{}", i % 7, i % 10 / 3 + i % 10 / 5);
        }));
  Succeed("train --config=" PADDLE_LITE_SOURCE_DIR
          "/examples/recommender.prototxt --train_data=t.csv --save_dir=run");
  Write("some.csv", "item\nnew\ni4\ni1\n");
  EXPECT_THAT(NamesFor("stranger", "--candidates=some.csv"), ElementsAre("i1", "i4", "new"));
}

}  // namespace
}  // namespace paddle_lite
