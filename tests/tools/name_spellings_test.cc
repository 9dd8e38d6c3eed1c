// A category, a label or an id is the same however it is spelled.

#include "paddle_lite/io/safetensors.h"
#include "tests/tools/table_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class NameSpellingsTest : public TableTest {
 protected:
  // Writes net.prototxt, which learns the label `y` from one category.
  void WriteLookup(const std::string& column, const std::string& options = "") const {
    Write("net.prototxt", fmt::format(R"(model {{
      layer {{ name: "{0}" type: "data" data {{ category {{ {1} }} }} }}
      layer {{ name: "y" type: "data" data {{ label {{}} }} }}
      layer {{ name: "logits" type: "lookup" input: "{0}" }}
      layer {{ name: "loss" type: "softmax_cross_entropy" input: ["logits", "y"] }} }}
      optimizer {{ learning_rate: 0.5 }} train_data {{ path: "t.csv" }} num_passes: 20)",
                                      column, options));
  }

  std::string Ids(const std::string& layer, const std::string& rows) const {
    Write("q.csv", rows);
    return Succeed(fmt::format("predict --input=q.csv --layers={} {}", layer, kModel)).out;
  }

  std::string Learned(const std::string& tensor) const {
    const Safetensors file = Safetensors::Open(PathOf("run/model.safetensors"));
    std::string text(file.tensors.at(tensor).data, file.tensors.at(tensor).bytes());
    std::ranges::replace(text, '\0', '|');
    return text;
  }

  static std::string TrainExample(const std::string& name) {
    return fmt::format(
        "train --config={}/examples/{}.prototxt --train_data=t.csv --save_dir=run --overwrite "
        "--num_passes=1 --set='validation_share: 0' ",
        PADDLE_LITE_SOURCE_DIR, name);
  }
};

TEST_F(NameSpellingsTest, SpellingsAreMergedUnderTheCommonest) {
  WriteLookup("x", "min_count: 2");
  Write("t.csv", "x,y\nTRUE,yes\nTrue,Yes\nTrue,Yes\n7.0,no\n7,NO\n007,no\n2.50,A\n2.50,a\n");
  Succeed(kTrain);
  EXPECT_EQ(Learned("x.vocabulary"), "True|2.50|7.0|");
  EXPECT_EQ(Learned("y.vocabulary"), "no|Yes|A|a|");
  EXPECT_EQ(Ids("x", "x\ntrue\n7\n7.00\n007\n2.5\n"),
            "{\"x\":1}\n{\"x\":3}\n{\"x\":3}\n{\"x\":0}\n{\"x\":2}\n");
  Write("q.jsonl", R"({"x":true,"y":"YES"})");
  EXPECT_EQ(ResultOf(std::string("test --test_data=q.jsonl") + kModel)["accuracy"], 1);
}

TEST_F(NameSpellingsTest, AnOptionKeepsCaseAndTheModelRemembersIt) {
  WriteLookup("x");
  Write("t.csv", "x,y\nCo,Metal\nCO,metal\n");
  Succeed(std::string(kTrain) + "--data_options='keep_case: true'");
  EXPECT_EQ(Learned("y.vocabulary"), "Metal|metal|");
  EXPECT_EQ(Ids("x", "x\nCO\nCo\u00A0\nco\n"), "{\"x\":1}\n{\"x\":2}\n{\"x\":0}\n");
}

TEST_F(NameSpellingsTest, HashedNamesHaveOneKeyButHashedIdsKeepTheirCase) {
  for (const std::string column : {"city", "user_id"}) {
    WriteLookup(column, "buckets: 1000");
    Write("t.csv", column + ",y\nOslo,a\nRome,b\n");
    Succeed(kTrain);
    EXPECT_EQ(Ids(column, column + "\n7.0\n"), Ids(column, column + "\n7\n"));
    EXPECT_EQ(Ids(column, column + "\nOslo\n") == Ids(column, column + "\nOSLO\n"),
              column == "city");
  }
}

TEST_F(NameSpellingsTest, IdsThatDifferOnlyByCaseNeedTheOption) {
  const auto names_the_pair = AllOf(HasSubstr(R"("aB1" and "Ab1")"), HasSubstr("keep_case: true"));
  for (const std::string example : {"recommender", "history_recommender"}) {
    Write("t.csv", "user,item,time\nann,aB1,1\nann,Ab1,2\n");
    EXPECT_THAT(FailureOf(TrainExample(example)), names_the_pair);
    Write("t.csv", "user,item,time\naB1,x,1\naB1,y,2\nAb1,x,3\n");
    EXPECT_THAT(FailureOf(TrainExample(example)), names_the_pair);
  }
  Succeed(TrainExample("history_recommender") + "--data_options='keep_case: true'");
  EXPECT_EQ(Learned("history.users"), "aB1|Ab1|");
  const std::string merging =
      TrainExample("history_recommender") + "--data_options='keep_case: false'";
  Succeed(merging);
  EXPECT_EQ(Learned("history.users"), "aB1|");
  Succeed(merging + " --resume");

  Write("t.csv", "reader,book\nann,aB1\nann,Ab1\n");
  Write("net.prototxt", ReadWholeFile(PADDLE_LITE_SOURCE_DIR "/examples/recommender.prototxt"));
  Shell("sed -i 's/\"user\"/\"reader\"/; s/\"item\"/\"book\"/g; /validation_share/d' net.prototxt");
  EXPECT_THAT(FailureOf(std::string(kTrain) + "--train_data=t.csv"), names_the_pair);
}

TEST_F(NameSpellingsTest, HistoriesExclusionsAndCandidatesUseTheSameKeys) {
  Write("t.csv", "user,item,time\n1,Tea,1\n1.0,7,2\n2,7.0,1\n2,Green  tea,2\n2,Mug,3\n");
  Write("own.csv", "user,item\n1.00,TEA\n1,7.00\n");
  Write("some.csv", "item\ngreen tea\ntea\n7.0\n");
  Write("q.csv", "user\n1.0\n");
  for (const std::string example : {"recommender", "history_recommender"}) {
    Succeed(TrainExample(example));
    const Outcome outcome = Succeed(
        std::string("nearest --input=q.csv --exclude=own.csv --candidates=some.csv") + kModel);
    const auto nearest = nlohmann::json::parse(outcome.out)["nearest"];
    ASSERT_EQ(nearest.size(), 1U) << outcome.out;
    EXPECT_EQ(nearest[0]["name"], example == "recommender" ? "green tea" : "Green  tea");
    EXPECT_EQ(outcome.err, "");
  }
  EXPECT_EQ(Ids("history", "user\n1\n"), "{\"history\":[4,1]}\n");
}

TEST_F(NameSpellingsTest, ADraftCountsClassesAsTrainingDoes) {
  const auto draft = [this](const std::vector<std::string>& labels, const std::string& flags = "") {
    // The first two labels are common, and each other one has a single row.
    Write("t.csv", Rows("x,y", 100, [&](int i) {
            return fmt::format("{},{}", i * i % 23, labels[i < std::ssize(labels) ? i : i % 2]);
          }));
    return Succeed("init --train_data=t.csv --target=y " + flags).out;
  };
  const auto is_rare_of_two = AllOf(HasSubstr("into 2 classes"), HasSubstr("decision_threshold"));
  EXPECT_THAT(draft({"no", "NO", "yes", "Yes"}), is_rare_of_two);
  EXPECT_THAT(draft({"0", "0.0", "1", "1.0"}), is_rare_of_two);
  EXPECT_THAT(draft({"no", "NO", "yes", "Yes"}, "--data_options='keep_case: true'"),
              HasSubstr("into 4 classes"));
  EXPECT_THAT(draft({"cat", "dog", "-", "#DIV/0!"}),
              AllOf(HasSubstr("into 2 classes"), HasSubstr("from 98 rows")));
  EXPECT_THAT(draft({"+", "same", "-"}), HasSubstr("into 3 classes"));
}

}  // namespace
}  // namespace paddle_lite
