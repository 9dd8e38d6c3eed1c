// From a user's table or text to a model that reads the same, with the examples as they ship.

#include <fmt/format.h>

#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class OwnFilesTest : public TrainerTest {
 protected:
  static std::string Example(const std::string& name) {
    return fmt::format("--config={}/examples/{}.prototxt ", PADDLE_LITE_SOURCE_DIR, name);
  }

  // `header`, and then row(0), row(1), ... on a line each.
  template <typename Row>
  void WriteRows(const std::string& name, std::string header, int count, const Row& row) {
    for (int i = 0; i < count; ++i) header += row(i) + '\n';
    Write(name, header);
  }

  void TrainTopics() {
    WriteRows("topics.csv", "text,category\n", 600, [](int i) {
      return fmt::format(fmt::runtime(i % 2 == 0 ? "\"my Card, number {}\",=cards"
                                                 : "the weather on day {},\"rain, \"\"sun\"\"\""),
                         i);
    });
    const auto result =
        ResultOf("train " + Example("text_classifier") + "--train_data=topics.csv --save_dir=m");
    EXPECT_EQ(result["data"], "validation");
    EXPECT_EQ(result["samples"], 360);  // Three folds stand in for a split.
    EXPECT_EQ(result["accuracy"], 1);
  }

  // price = 1000 + 100 size, and a column with gaps that says nothing.
  void WritePrices() {
    Write("prices.prototxt", R"(
      model {
        layer { name: "x" type: "data" data { numbers { column: ["size", "age"] } } }
        layer { name: "price" type: "data" data { numbers {} } }
        layer { name: "y" type: "fc" input: "x" }
        layer { name: "loss" type: "square_error" input: ["y", "price"] }
      }
      optimizer { type: "sgd" learning_rate: 0.2 } batch_size: 8 num_passes: 20)");
    WriteRows("prices.csv", "size,age,price\n", 40, [](int i) {
      return fmt::format("{},{},{}", i % 5 * 0.5, i % 8 < 2 ? (i % 2 == 0 ? "NA" : "") : "7",
                         1000 + i % 5 * 50);
    });
  }

  nlohmann::json Predict(const std::string& line, const std::string& flags = "") const {
    const Outcome outcome = Shell(
        fmt::format("printf '{}' | paddle_trainer predict --model=m/model.safetensors --input=- {}",
                    line, flags));
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return nlohmann::json::parse(outcome.out);
  }
};

TEST_F(OwnFilesTest, AClassifierTakesRawTextAndGivesNames) {
  TrainTopics();
  const auto labels = Predict("where is my CARD?")["category"];
  ASSERT_EQ(labels.size(), 2);
  EXPECT_EQ(labels[0]["label"], "=cards");
  EXPECT_EQ(labels[1]["label"], "rain, \"sun\"");
  EXPECT_NEAR(labels[0]["probability"].get<double>() + labels[1]["probability"].get<double>(), 1,
              1e-6);
  EXPECT_EQ(Predict(R"({"text": "where is my CARD?"})")["category"], labels);
  EXPECT_EQ(Predict("id;text\\n1;where is my CARD?")["category"], labels);
  EXPECT_EQ(Predict("nice weather", "--layers=logits")["logits"].size(), 2);

  Write("ask.txt", "card\nweather\n");
  Succeed("predict --model=m/model.safetensors --input=ask.txt --output=out.csv --k=1");
  EXPECT_THAT(
      Read("out.csv"),
      testing::MatchesRegex(
          "category,category_probability\n'=cards,0.[0-9]+\n\"rain, \"\"sun\"\"\",0.[0-9]+\n"));
}

TEST_F(OwnFilesTest, GzipAndSeveralFilesAreOneDataSet) {
  TrainTopics();
  const auto whole = ResultOf("test --model=m/model.safetensors --test_data=topics.csv");
  Shell(
      "head -n 101 topics.csv | gzip > a.csv.gz; (head -n 1 topics.csv; tail -n +102 topics.csv) > "
      "b.csv");
  EXPECT_EQ(ResultOf("test --model=m/model.safetensors --test_data=a.csv.gz,b.csv"), whole);
}

TEST_F(OwnFilesTest, TrainingOnFromAModelKeepsItsVocabulary) {
  TrainTopics();
  Write("more.csv", "text,category\nother words altogether,=cards\n");
  Succeed("train " + Example("text_classifier") +
          "--train_data=more.csv --test_data=more.csv --init_model=m/model.safetensors "
          "--num_passes=0 --save_dir=again");
  EXPECT_EQ(Read("again/model.safetensors"), Read("m/model.safetensors"));
}

TEST_F(OwnFilesTest, ATaggerGivesSeveralLabels) {
  WriteRows("tags.txt", "", 900, [](int i) {
    return fmt::format("__label__a{0} __label__b{1} first{0} second{1}", i % 3, i % 4);
  });
  Write("test.txt",
        "__label__a1 __label__new first1 second2\n__label__b0 __label__a2 first2 second0\n");
  const Outcome outcome = Succeed("train " + Example("text_tagger") +
                                  "--train_data=tags.txt --test_data=test.txt --save_dir=m");
  EXPECT_THAT(outcome.err, HasSubstr("test.txt: 1 labels that were not in the training data"));
  EXPECT_THAT(outcome.out, HasSubstr("precision@5 0.3000"));
  const auto tags = Predict("second3 first0", "--k=2")["tags"];
  EXPECT_THAT((std::vector<std::string>{tags[0]["label"], tags[1]["label"]}),
              testing::UnorderedElementsAre("a0", "b3"));
}

TEST_F(OwnFilesTest, ARegressionWorksInTheTargetsOwnUnits) {
  WritePrices();
  const Outcome outcome =
      Succeed("train --config=prices.prototxt --train_data=prices.csv --save_dir=m");
  EXPECT_THAT(outcome.err, HasSubstr("prices.csv: 10 missing numbers"));
  EXPECT_NEAR(Predict("AGE;size\\nnull;3")["price"].get<double>(), 1300, 0.01);

  Write("off.csv", "size;age;price\n0,5;7;1053\n1,5;7;1146\n");
  const std::string test = "test --model=m/model.safetensors --test_data=off.csv ";
  const auto result = ResultOf(test);
  EXPECT_NEAR(result["mae"].get<double>(), 3.5, 0.01);
  EXPECT_NEAR(result["rmse"].get<double>(), std::sqrt(12.5), 0.01);
}

TEST_F(OwnFilesTest, AYesOrNoColumnGivesAProbability) {
  WritePrices();
  Shell("sed -i s/square_error/sigmoid_cross_entropy/ prices.prototxt");
  const std::string train = "train --config=prices.prototxt --train_data=prices.csv --save_dir=m";
  EXPECT_THAT(
      FailureOf(train),
      HasSubstr("prices.csv:2: column \"price\": a cross-entropy's target should be from 0 to 1"));
  WriteRows("prices.csv", "size,age,price\n", 40,
            [](int i) { return fmt::format("0,0,{:d}", i % 4 == 0); });
  Succeed(train + " --batch_size=40 --num_passes=400");
  EXPECT_NEAR(Predict("size,age\\n0,0")["price"].get<double>(), 0.25, 1e-3);
}

TEST_F(OwnFilesTest, MeansAreNotAppliedToOtherColumns) {
  WritePrices();
  Succeed("train --config=prices.prototxt --train_data=prices.csv --save_dir=m");
  Shell(R"(sed -i 's/"size", "age"/"age", "size"/' prices.prototxt)");
  EXPECT_THAT(
      FailureOf("test --config=prices.prototxt --model=m/model.safetensors --test_data=prices.csv"),
      HasSubstr("layer \"x\" (data): the model learned it as"));
}

TEST_F(OwnFilesTest, StandardInputHasNoTitleToSkip) {
  WritePrices();
  Write("titled.csv", "Prices\n" + Read("prices.csv") + "\n,,\n1,7,1100\n\n");
  Write("prices.prototxt",
        Read("prices.prototxt") + R"( train_data { path: "titled.csv" skip_lines: 1 })");
  EXPECT_THAT(Succeed("train --config=prices.prototxt --save_dir=m").err,
              AllOf(HasSubstr("reading starts at line 2"),
                    HasSubstr("blank rows between the others are left out: 2")));
  EXPECT_NEAR(Predict("size,age\\n1,7")["price"].get<double>(), 1100, 0.01);
}

TEST_F(OwnFilesTest, LookupsThatShareATableShareAVocabulary) {
  const std::string layers = R"(model {
    layer { name: "a" type: "data" data { category {} } }
    layer { name: "first" type: "lookup" input: "a" size: 2 }
    layer { name: "second" type: "lookup" input: "b" size: 2 share: "first" }
    layer { name: "b" type: "data" data { )";
  Write("t.csv", "a,b\nx,y\nx,y\ny,z\n");
  const std::string check = "check --config=net.prototxt --train_data=t.csv --samples=1";
  Write("net.prototxt", layers + "category {} } } }");
  EXPECT_EQ(ResultOf(check)["samples"][0], (nlohmann::json{{"a", R"(2:"x")"}, {"b", R"(1:"y")"}}));
  Write("net.prototxt", layers + "category { buckets: 4 } } } }");
  EXPECT_THAT(FailureOf(check), HasSubstr("ids mean different things"));
}

TEST_F(OwnFilesTest, NoNumberIsGuessed) {
  WritePrices();
  for (const auto& [row, message] :
       {std::pair("big,1,5", "column \"size\": expected a number, got \"big\""),
        {"1,3 years,5", "column \"age\": expected a number, got \"3 years\""},
        {"1,1e99,5", "too large"},
        {"1,1,NA", "column \"price\": the value is missing"}}) {
    // Two such cells in so few rows are too many to be strays.
    Write("bad.csv", fmt::format("{0}{1}\n{1}", Read("prices.csv"), row));
    EXPECT_THAT(FailureOf("train --config=prices.prototxt --train_data=bad.csv --save_dir=m"),
                AllOf(HasSubstr("bad.csv:42: "), HasSubstr(message)));
  }
}

TEST_F(OwnFilesTest, CheckShowsSamplesAsTheNetworkSeesThem) {
  Write("net.prototxt", R"(model {
    layer { name: "note" type: "data" data { text { min_count: 2 } } }
    layer { name: "city" type: "data" data { category { position: 2 } } }
    layer { name: "hashed" type: "data" data { category { column: "city" buckets: 1 } } }
    layer { name: "n" type: "data" data { numbers {} } }
    layer { name: "tags" type: "data" data { label { multiple: true separator: "/" } } } })");
  Write("t.csv", "note,city,n,tags\nHi you,Oslo,1,b/a c\nhi,Bern,3,b\n");
  const auto result = ResultOf("check --config=net.prototxt --train_data=t.csv --samples=1");
  EXPECT_EQ(result["samples"], (nlohmann::json{{{"note", R"(1:"hi" 0:"<unseen>")"},
                                                {"city", R"(2:"Oslo")"},
                                                {"hashed", R"(0:"#0")"},
                                                {"n", "-1"},
                                                {"tags", R"(0:"b" 1:"a c")"}}}));
}

TEST_F(OwnFilesTest, TheTableExamplesAreValidWithoutData) {
  for (const char* name : {"table_classifier", "table_regression", "reverse_dictionary"}) {
    EXPECT_THAT(Succeed("check --gradients " + Example(name)).err, HasSubstr("no training data"));
  }
}

TEST_F(OwnFilesTest, EarlyStoppingKeepsTheBestModel) {
  WritePrices();
  // Training moves steadily away from what this data wants.
  WriteRows("opposite.csv", "size,age,price\n", 5,
            [](int i) { return fmt::format("{},7,{}", i * 0.5, 3000 - i * 950); });
  Shell("sed -i 's/rate: 0.2/rate: 0.01/' prices.prototxt; cp prices.prototxt stop.prototxt");
  Write("stop.prototxt",
        Read("stop.prototxt") + R"( early_stopping { metric: "rmse" patience: 2 })");
  const std::string data = " --train_data=prices.csv --test_data=opposite.csv";
  const auto stopped = ResultOf("train --config=stop.prototxt --save_dir=m" + data);
  EXPECT_EQ(stopped["pass"], 1);
  EXPECT_EQ(std::ranges::count(Read("m/metrics.jsonl"), '\n'), 3);
  EXPECT_EQ(stopped,
            ResultOf("train --config=prices.prototxt --save_dir=one --num_passes=1" + data));
  EXPECT_EQ(stopped["rmse"],
            ResultOf("test --model=m/model.safetensors --test_data=opposite.csv")["rmse"]);

  EXPECT_THAT(FailureOf("train --config=stop.prototxt --save_dir=n --train_data=prices.csv"),
              HasSubstr("set validation_share"));
  Write("stop.prototxt", Read("prices.prototxt") + R"( early_stopping { metric: "rsme" })");
  EXPECT_THAT(FailureOf("train --config=stop.prototxt --save_dir=n" + data),
              HasSubstr("did you mean \"rmse\"?"));
}

TEST_F(OwnFilesTest, ARecommenderFindsAndExportsItsItems) {
  // A user likes the three items of their own group.
  WriteRows("likes.csv", "user,item\n", 6000,
            [](int i) { return fmt::format("u{},item {}{}", i % 20, i % 4, i % 3); });
  Write("test.csv", "user,item\nu1,item 10\nu2,item 22\nu3,item 01\nu3,never seen\n");
  Write("net.prototxt", ReadWholeFile(PADDLE_LITE_SOURCE_DIR "/examples/recommender.prototxt") +
                            "metrics_at: [3, 12]");
  const auto result = ResultOf(
      "train --config=net.prototxt --train_data=likes.csv --test_data=test.csv --save_dir=m");
  EXPECT_EQ(result["recall@3"], 0.5);
  EXPECT_EQ(result["recall@12"], 0.75);

  EXPECT_THAT(
      Succeed("test --model=m/model.safetensors --test_data=test.csv").err,
      HasSubstr(
          R"(column "item": 1 of 4 values count as unseen in training, such as "never seen")"));

  Write("who.txt", "u5\n");
  const std::string nearest = "nearest --model=m/model.safetensors --input=who.txt ";
  const auto best = nlohmann::json::parse(Succeed(nearest + "--k=99").out)["nearest"];
  ASSERT_EQ(best.size(), 12);
  for (int i = 0; i < 12; ++i)
    EXPECT_EQ(best[i]["name"].get<std::string>().starts_with("item 1"), i < 3);
  Write("some.txt", "item 00\n" + best[0]["name"].get<std::string>());
  const auto chosen =
      nlohmann::json::parse(Succeed(nearest + "--candidates=some.txt").out)["nearest"][0];
  EXPECT_EQ(chosen["index"], 1);
  EXPECT_EQ(chosen["name"], best[0]["name"]);
  EXPECT_NEAR(chosen["score"].get<double>(), best[0]["score"].get<double>(), 1e-6);

  Succeed("export --model=m/model.safetensors --output=items.vec");
  EXPECT_THAT(Read("items.vec"), testing::StartsWith("12 64\nitem_00 "));
  Succeed("export --model=m/model.safetensors --output=users.npy --layers=user_vector");
  EXPECT_THAT(Read("users.npy"), HasSubstr("'shape': (20, 64,)"));
  Succeed("predict --model=m/model.safetensors --input=users.names.txt --output=predicted.npy");
  EXPECT_EQ(Read("predicted.npy"), Read("users.npy"));
}

TEST_F(OwnFilesTest, ASampledSoftmaxTrainsTheFcThatSharesItsParameters) {
  const std::string layers = R"(
    layer { name: "key" type: "data" data { category {} } }
    layer { name: "answer" type: "data" data { label {} } }
    layer { name: "x" type: "lookup" input: "key" size: 32 }
    layer { name: "logits" type: "fc" input: "x" share: "loss" })";
  Write("net.prototxt", "model {" + layers + R"(
    layer { name: "loss" type: "sampled_softmax" input: ["x", "answer"] sampled_softmax { samples: 8 } } }
    optimizer { learning_rate: 0.03 } batch_size: 16 num_passes: 20)");
  WriteRows("pairs.csv", "key,answer\n", 300, [](int i) { return fmt::format("k{0},a{0}", i); });
  const auto trained = ResultOf("train --config=net.prototxt --train_data=pairs.csv --save_dir=m");
  EXPECT_GT(trained["accuracy"], 0.99);
  EXPECT_EQ(Predict("k17")["answer"][0]["label"], "a17");

  Write("whole.prototxt", "model {" + layers.substr(0, layers.rfind("layer {")) + R"(
    layer { name: "loss" type: "fc" input: "x" }
    layer { name: "whole" type: "softmax_cross_entropy" input: ["loss", "answer"] } })");
  const auto whole =
      ResultOf("test --config=whole.prototxt --model=m/model.safetensors --test_data=pairs.csv");
  EXPECT_NEAR(whole["loss"].get<double>(), trained["loss"].get<double>(), 1e-6);
}

}  // namespace
}  // namespace paddle_lite
