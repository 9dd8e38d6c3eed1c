// Every later version has to open the files in tests/kept, and make the same of them.

#include <fmt/format.h>

#include "tests/support/tensors.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

class KeptFilesTest : public TrainerTest {
 protected:
  KeptFilesTest() { std::filesystem::copy(PADDLE_LITE_SOURCE_DIR "/tests/kept/version_1", path()); }

  static constexpr double kLoss = 0.5707433;
};

TEST_F(KeptFilesTest, TheModelOfVersion1GivesItsLoss) {
  EXPECT_NEAR(ResultOf("test --model=model.safetensors --test_data=data.csv")["loss"], kLoss, 1e-6);
}

TEST_F(KeptFilesTest, TheCheckpointOfVersion1GoesOnToThatModel) {
  const std::string name = "checkpoint-000000010.safetensors";
  Write("out/" + name, Read(name));
  EXPECT_THAT(Succeed("train --config=net.prototxt --save_dir=out --resume").err,
              testing::HasSubstr("after step 10 of 15"));
  EXPECT_EQ(std::ranges::count(Read("out/metrics.jsonl"), '\n'), 5);
  const Safetensors resumed = Safetensors::Open(PathOf("out/model.safetensors"));
  // Another machine may round differently.
  for (const auto& [tensor, values] : Safetensors::Open(PathOf("model.safetensors")).tensors)
    EXPECT_LT(RelativeError(ValuesOf(resumed.tensors.at(tensor)), ValuesOf(values)), 1e-5)
        << tensor;
}

TEST_F(KeptFilesTest, TheModelOfVersion1TakesNamesAsTheyAreWrittenEvenOnceFineTuned) {
  Write("q.csv", "branch\nnorth\nNORTH\nsouth\nSOUTH\neast\nEAST\n");
  Write("small.csv", "branch\nnorth\nnorth\nsouth\nsouth\neast\neast\n");
  const std::string predict = "predict --layers=branch --input=";
  const std::string ids = Succeed(predict + "q.csv --model=model.safetensors").out;
  EXPECT_NE(ids, Succeed(predict + "small.csv --model=model.safetensors").out);
  Succeed("train --config=net.prototxt --init_model=model.safetensors --save_dir=tuned");
  EXPECT_EQ(Succeed(predict + "q.csv --model=tuned/model.safetensors").out, ids);
}

TEST_F(TrainerTest, AnEarlierCheckpointKeepsItsSplitAndItsOrder) {
  std::filesystem::copy(PADDLE_LITE_SOURCE_DIR "/tests/kept/version_1_sampling", path());
  std::string rows = "x,y\n";
  for (int i = 0; i < 30'000; ++i) rows += fmt::format("{},{}\n", i % 97 + i / 1000, i / 15'000);
  Write("data.csv", rows);
  const std::string resume = "train --config=net.prototxt --save_dir=. --resume";
  Succeed(resume + " --num_passes=1");  // Its own checkpoints have to keep the rules too.
  const auto result = ResultOf(resume);
  EXPECT_EQ(result["samples"], 3000);
  EXPECT_NEAR(result["loss"], 0.78456, 1e-4);
}

TEST_F(TrainerTest, AKeptFineTunedModelGivesItsLossAndExports) {
  std::filesystem::copy(PADDLE_LITE_SOURCE_DIR "/tests/kept/version_1_published", path());
  EXPECT_NEAR(ResultOf("test --model=model.safetensors --test_data=data.csv")["loss"], 0.65748,
              1e-5);
  Succeed("export --model=model.safetensors --format=transformers --output=folder");
}

// hnswlib built the index's graph. Both have the same 150 texts, of which the store has lost two.
TEST_F(TrainerTest, AKeptStoreAndAKeptIndexAreSearchedAndChanged) {
  std::filesystem::copy(PADDLE_LITE_SOURCE_DIR "/tests/kept/search_1", path());
  ASSERT_EQ(Shell("gunzip docs.db.gz").exit_code, 0);
  const std::string model =
      " --model=" PADDLE_LITE_SOURCE_DIR "/tests/published/tiny/bert_sentences ";
  const auto best = [&](const std::string& query, const std::string& flags) {
    Write("q.txt", query);
    return nlohmann::json::parse(
        Succeed("nearest --input=q.txt --k=1 --ef=5" + model + flags).out)["nearest"][0];
  };
  EXPECT_EQ(best("cat sat on", "--index=index.safetensors")["name"], "cat sat on");
  EXPECT_EQ(best("cat sat on", "--index=docs.db --mode=vector")["text"], "cat sat on");
  EXPECT_EQ(best("zebras", "--index=docs.db --mode=keyword")["id"], "pets.md");
  EXPECT_EQ(best("cat", R"(--index=docs.db --where='{"n": {"gt": 3}}')")["fields"]["n"], 4);
  Write("rows.jsonl", R"({"id": 0, "text": "the cat sat", "n": 0})");
  const auto changes = ResultOf("index --index=docs.db --candidates=rows.jsonl --remove=1" + model);
  EXPECT_EQ(changes["unchanged"], 1);
  EXPECT_EQ(changes["candidates"], 148);
}

// Its table is int8, and its hidden layer int4. How activations are rounded depends on the kernel.
TEST_F(TrainerTest, TheQuantizedModelOfVersion3GivesItsLoss) {
  std::filesystem::copy(PADDLE_LITE_SOURCE_DIR "/tests/kept/version_3", path());
  EXPECT_NEAR(ResultOf("test --model=model.safetensors --test_data=data.csv")["loss"], 0.9317,
              5e-3);
  Succeed("export --model=model.safetensors --output=wide.safetensors");
  EXPECT_NEAR(ResultOf("test --model=wide.safetensors --test_data=data.csv")["loss"], 0.9317, 1e-5);
}

TEST_F(TrainerTest, TheModelOfVersion4KnowsOtherSpellingsAndCutsTextAsItLearnedTo) {
  std::filesystem::copy(PADDLE_LITE_SOURCE_DIR "/tests/kept/version_4", path());
  for (const std::string data : {"data.jsonl", "respelled.jsonl"})
    EXPECT_NEAR(ResultOf("test --model=model.safetensors --test_data=" + data)["loss"], 1.4193329,
                1e-5);
  Write("q.txt", "XK-9 U.S.,now.\n");
  EXPECT_THAT(Succeed("predict --model=model.safetensors --input=q.txt").out,
              testing::HasSubstr(R"("words":["XK-9","U.S.",",","now","."])"));
}

TEST_F(TrainerTest, AForecastOfVersion1KeepsItsRulesAndResumes) {
  std::filesystem::copy(PADDLE_LITE_SOURCE_DIR "/tests/kept/version_1_series", path());
  const std::string lines = Succeed("predict --model=model.safetensors --input=data.csv").out;
  const auto second = nlohmann::json::parse(lines.substr(lines.find('\n')));
  EXPECT_EQ(second["series"], "north");
  EXPECT_EQ(second["time"][0], "2024-01-28");
  EXPECT_NEAR(second["value"]["0.5"][0], -1.6692672, 1e-4);

  const nlohmann::json resumed =
      ResultOf("train --config=net.prototxt --save_dir=. --resume --num_passes=4");
  EXPECT_EQ(resumed["samples"], 8);
  EXPECT_NEAR(resumed["mae"], 0.78998, 1e-3);
}

TEST_F(KeptFilesTest, ExportingWithTestDataGivesTheChangeInEachFigure) {
  const nlohmann::json result = ResultOf(
      "export --model=model.safetensors --output=small.safetensors --dtype=bf16 "
      "--test_data=data.csv");
  const nlohmann::json before = ResultOf("test --model=model.safetensors --test_data=data.csv");
  const nlohmann::json after = ResultOf("test --model=small.safetensors --test_data=data.csv");
  for (const char* figure : {"samples", "loss", "accuracy", "macro_f1"}) {
    EXPECT_EQ(result["before"].at(figure), before.at(figure));
    EXPECT_EQ(result["after"].at(figure), after.at(figure));
  }
  const double change = result["change"]["loss"];
  EXPECT_NE(change, 0);
  EXPECT_EQ(change, result["after"]["loss"].get<double>() - result["before"]["loss"].get<double>());
  FailureOf("export --model=model.safetensors --output=none.safetensors --test_data=absent.csv");
  EXPECT_FALSE(std::filesystem::exists(PathOf("none.safetensors")));
}

}  // namespace
}  // namespace paddle_lite
