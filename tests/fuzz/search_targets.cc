// From tagged words, a log of items or an index file to answers.

#include <array>
#include <sstream>

#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/fuzz/target.h"

namespace paddle_lite {
namespace {

constexpr const char* kTinyTagger = R"(model {
  layer { name: "text" type: "data" data { words { affixes: 1 } } }
  layer { name: "tags" type: "data" data { tags { of: "text" } } }
  layer { name: "table" type: "lookup" input: "text" size: 1 }
  layer { name: "logits" type: "fc" input: "table" }
  layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "tags"] } })";

constexpr const char* kTinyRecommender = R"(validation_share: 0.5 model {
  layer { name: "history" type: "data" data { history { length: 2 } } }
  layer { name: "next" type: "data" data { shifted: "history" } }
  layer { name: "table" type: "lookup" input: "history" size: 2 }
  layer { name: "loss" type: "linear_cross_entropy" input: ["table", "next"] share: "table" }
  layer { name: "user_vector" type: "sequence_pool" input: "table" }
  output: "user_vector" })";

constexpr const char* kTinyLog = "user,item,time\na,x,1\nb,y,3\na,y,2\na,z,3\nb,x,4\nb,w,5\n";

// The first byte picks the network, and the file's ending.
void FuzzSequences(std::string_view bytes) {
  static const std::array kConfigs = {Config::Parse(kTinyTagger), Config::Parse(kTinyRecommender)};
  constexpr std::array kNames = {"data.conll", "data.jsonl", "data.csv", "data.txt"};
  if (bytes.empty()) return;
  const auto choice = static_cast<uint8_t>(bytes[0]);
  const std::string data = FuzzFolder().Write(kNames[choice / 2 % kNames.size()], bytes.substr(1));
  const Model model = Train(kConfigs[choice % 2], {.train_data = data}, {.threads = 1}).model;
  if (choice % 2 == 0) {
    std::ostringstream lines;
    model.Predict({data}, lines);
  } else {
    model.Test(data, 0, /*exclude=*/data);
    Session(model).Run(Request("nearest").SetFromFlag("input", data).SetFromFlag("exclude", data));
  }
}

std::vector<std::string> SequenceSeeds() {
  return {"0-DOCSTART- O\n\n# O\nZo\u00eb I-PER\n's E-PER\n\nx S-LOC\n",
          "0# id = 1\n1-2\tab\t_\t_\t_\t_\t_\t_\t_\t_\n1\ta\ta\tX\t_\t_\t0\tr\t_\t_\n",
          R"json(2{"text":["a","b c"],"tags":["O","B-X"]}
{"text":"it's","tags":"O O"})json",
          R"json(2{"text":["a@b.c","n't","U.S.","U.S.","x://y","7.0"],"tags":"b-x M_X E-X o O O"}
{"text":" (A-1's) e@f","tags":"O O O O O O O O O"})json",
          std::string("5") + kTinyLog};
}

const Model& ModelOfIndex() {
  static const Model kModel =
      Train(Config::Parse(kTinyRecommender),
            {.train_data = FuzzFolder().Write("log.csv", kTinyLog)}, {.threads = 1})
          .model;
  return kModel;
}

void FuzzIndex(std::string_view bytes) {
  const Index index = Index::Load(ModelOfIndex(), FuzzFolder().Write("index.safetensors", bytes));
  Searcher(index.Plus(Index::OfVectors(ModelOfIndex(), {1, 2})))
      .Search({{"user", {"a", "stranger"}}}, 3);
}

// It has no checksum, which no change would pass.
std::vector<std::string> IndexSeeds() {
  std::vector<float> vectors(40);
  for (size_t i = 0; i < vectors.size(); ++i) vectors[i] = static_cast<float>(i * i % 11);
  const std::string path = FuzzFolder().PathOf("seed.safetensors");
  Index(ModelOfIndex()).Plus(Index::OfVectors(ModelOfIndex(), vectors)).Approximate().Save(path);
  Safetensors file = Safetensors::Open(path);
  file.metadata.erase("paddle_lite.checksum");
  NamedTensors tensors(file.tensors.begin(), file.tensors.end());
  WriteSafetensors(path, tensors, file.metadata);
  return {ReadWholeFile(path)};
}

FUZZ_TARGET(index, FuzzIndex, IndexSeeds);
FUZZ_TARGET(sequences, FuzzSequences, SequenceSeeds);

}  // namespace
}  // namespace paddle_lite
