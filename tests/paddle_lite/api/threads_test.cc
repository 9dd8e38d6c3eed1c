// tests/embed/ also builds this file on its own, against the static library and ThreadSanitizer.

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <future>

#include "paddle_lite/paddle_lite.h"

namespace paddle_lite {
namespace {

class ThreadsTest : public testing::Test {
 protected:
  static constexpr int kThreads = 8;
  static constexpr int64_t kTableBytes = 64 << 20;

  ThreadsTest() {
    std::ofstream(data_) << "text,topic\nI lost my card,cards\nwhat is the rate,rates\n";
  }
  ~ThreadsTest() override { std::filesystem::remove(data_); }

  Model Classifier(const std::string& text_options) const {
    return Train(Config::Parse(R"(optimizer { type: "sgd" } model {
        layer { name: "topic" type: "data" data { label {} } }
        layer { name: "meaning" type: "lookup" input: "text" size: 256 lookup { pool: MEAN } }
        layer { name: "hidden" type: "weight_norm" input: "meaning" size: 128 activation: "relu" }
        layer { name: "logits" type: "fc" input: "hidden" }
        layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "topic"] }
        layer { name: "text" type: "data" data { text { )" +
                               text_options + "}}}}"),
                 {.train_data = data_}, {.threads = 2})
        .model;
  }

  Model LanguageModel() const {
    return Train(Config::Parse(R"(model {
        layer { name: "text" type: "data" data { tokens {} } }
        layer { name: "targets" type: "data" data { shifted: "text" } }
        layer { name: "table" type: "lookup" input: "text" size: 8 }
        layer { name: "lstm" type: "lstm" input: "table" size: 8 }
        layer { name: "mixed" type: "attention" input: "lstm" attention { causal: true } }
        layer { name: "logits" type: "fc" input: "mixed" }
        layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "targets"] }
        layer { name: "chances" type: "softmax" input: "logits" }
        layer { name: "next" type: "sampling_id" input: "chances" }
        generation { from: "next" feed: "text" } })"),
                 {.train_data = data_})
        .model;
  }

  // All that a thread can ask of a model and an index, as one list of numbers.
  std::vector<float> Ask(const Model& model, const Index& index, int threads) const {
    Predictor predictor(model, {.threads = threads});
    Searcher searcher(index);
    std::vector<float> answers = {static_cast<float>(model.Test(data_).loss)};
    for (const char* text : {"I lost it", "", "what is my card", "Überweisung"}) {
      for (const Label& label : predictor.Predict(text).labels)
        answers.insert(answers.end(), {label.probability, static_cast<float>(label.name[0])});
      for (const Match& match : searcher.Search(text, 2)) answers.push_back(match.score);
    }
    return answers;
  }

  static int64_t ResidentBytes() {
    int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * getpagesize();
  }

 private:
  std::string data_ = testing::TempDir() + "threads_test_" + std::to_string(getpid()) + ".csv";
};

TEST_F(ThreadsTest, EightGetWhatOneGets) {
  const Model model = Classifier("word_ngrams: 2");
  const Index index(model);
  std::vector<std::future<std::vector<float>>> answers(kThreads);
  for (int i = 0; i < kThreads; ++i)
    answers[i] = std::async(std::launch::async, [&, i] { return Ask(model, index, 1 + i % 2); });
  const std::vector<float> expected = Ask(model, index, 1);
  for (auto& each : answers) EXPECT_EQ(each.get(), expected);
}

TEST_F(ThreadsTest, EightWriteWhatOneWrites) {
  const Model model = LanguageModel();
  const auto write = [&] { return Generator(model).Generate({.prompt = "my", .count = 3}).texts; };
  std::vector<std::future<std::vector<std::string>>> texts(kThreads);
  for (auto& each : texts) each = std::async(std::launch::async, write);
  const std::vector<std::string> expected = write();
  for (auto& each : texts) EXPECT_EQ(each.get(), expected);
}

TEST_F(ThreadsTest, EightHaveOneCopyOfTheWeights) {
  const Model model = Classifier("buckets: " + std::to_string(kTableBytes / (256 * sizeof(float))));
  const int64_t before = ResidentBytes();
  std::vector<Predictor> predictors;
  for (int i = 0; i < kThreads; ++i) predictors.emplace_back(model).Predict("I lost my card");
  EXPECT_LT(ResidentBytes() - before, kTableBytes / 4);
}

}  // namespace
}  // namespace paddle_lite
