// Properties of the sequence layers that the PyTorch references do not cover.

#include <fmt/format.h>

#include <array>
#include <list>

#include "paddle_lite/generation/scheduler.h"
#include "paddle_lite/network/random_batch.h"
#include "tests/layers/cases/layer_test.h"

namespace paddle_lite {
namespace {

constexpr int kTokenKinds = 7;

// A layer that is not ragged, so generation gives it one sequence at a time. It uses `past`, the KV
// cache and the state: y[t] = x[t - 2] + (x[0] + ... + x[t]) / 8, without the first term at t = 3.
class OneSequenceLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    const ArgumentType& input = setup.SequenceInput(0);
    setup.SetOutput(input);
    setup.DeclareReceptiveField(
        {.state_cols = input.width(), .kv_page_floats = KvPages::kTokens * input.width()});
    sum_ = setup.AddBuffer({Lifetime::kForward, input.width(), 1});
    delayed_ = setup.AddBuffer({Lifetime::kForward, input.width()});
    eighths_ = setup.AddParameter({.name = "eighths",
                                   .shape = {input.width()},
                                   .initializer = InitConstant(0.125F),
                                   .constant = true});
  }

  void Forward(const ForwardContext& context) const override {
    const Sequences sequences = context.sequences(0);
    const Matrix delayed = context.buffer(delayed_);
    context.Run(
        op::UnfoldSteps{sequences, Taps{1, 1, 2}, context.input(0), delayed, context.kv_pages()});
    for (int64_t i = 0; i < sequences.count(); ++i) {
      const Matrix sum = context.state() ? context.state().Rows(i, 1) : context.buffer(sum_);
      if (!context.state()) context.Run(op::Fill{0, sum});
      const int64_t first = sequences.host_offsets[i];
      for (int64_t row = first; row < sequences.host_offsets[i + 1]; ++row) {
        const Matrix y = context.output().Rows(row, 1);
        context.Run(op::Add{sum, context.input(0).Rows(row, 1), sum});
        context.Run(op::Multiply{sum, context.parameter(eighths_), y});
        if (sequences.past + row - first != 3) context.Run(op::Add{y, delayed.Rows(row, 1), y});
      }
    }
  }

 private:
  BufferId sum_{};
  BufferId delayed_{};
  ParameterId eighths_{};
};

// Each makes "y" of "table", whose steps have six values.
const std::map<std::string, std::string>& CausalNetworks() {
  static const std::map<std::string, std::string> kNetworks = {
      {"lstm", R"(layer { name: "y" type: "lstm" input: "table" size: 5 lstm { layers: 2 } })"},
      {"gru", R"(layer { name: "y" type: "gru" input: "table" size: 17 })"},
      {"conv",
       R"(layer { name: "y" type: "sequence_conv" input: "table" size: 4 sequence_conv { dilation: 2 causal: true } })"},
      {"relative", R"(
         layer { name: "k" type: "fc" input: "table" size: 6 }
         layer { name: "v" type: "fc" input: "table" size: 6 }
         layer { name: "y" type: "dot_product_attention" input: ["table", "k", "v"]
                 dot_product_attention { heads: 2 causal: true relative_buckets: 8 relative_max_distance: 20 } })"},
      {"grouped", R"(
         layer { name: "q" type: "rotary" input: "table" rotary { head_size: 2 } }
         layer { name: "kv" type: "fc" input: "table" size: 2 }
         layer { name: "k" type: "rotary" input: "kv" rotary { head_size: 2 } }
         layer { name: "mixed" type: "dot_product_attention" input: ["q", "k", "kv"]
                 dot_product_attention { heads: 3 kv_heads: 1 causal: true window: 9 } }
         layer { name: "y" type: "add" input: ["table", "mixed"] })"},
      {"plugin", R"(
         layer { name: "lstm" type: "lstm" input: "table" size: 6 }
         layer { name: "own" type: "one_sequence" input: "lstm" }
         layer { name: "y" type: "attention" input: "own" attention { causal: true } })"},
      {"transformer", R"(
         layer { name: "x" type: "position" input: "table" position { max_length: 300 } }
         layer { name: "first" type: "attention" input: "x" attention { heads: 2 causal: true } }
         layer { name: "norm" type: "rms_norm" input: "first" }
         layer { name: "y" type: "attention" input: "norm" attention { causal: true } })"}};
  return kNetworks;
}

std::string LanguageModel(const std::string& layers, const std::string& generation = "") {
  return fmt::format(R"(model {{
    layer {{ name: "tokens" type: "data" data {{ vocab_size: {0} sequence: true }} }}
    layer {{ name: "table" type: "lookup" input: "tokens" size: 6 }}
    {1}
    layer {{ name: "logits" type: "fc" input: "y" size: {0} }}
    layer {{ name: "next" type: "sampling_id" input: "logits" }}
    generation {{ from: "next" feed: "tokens" {2} }} }})",
                     kTokenKinds, layers, generation);
}

// The prediction after the last of `ids`, computed in one pass with no KV cache.
std::vector<float> LastLogits(const TestNetwork& net, const std::vector<int32_t>& ids) {
  const Column tokens{.ids = ids, .offsets = {0, static_cast<int32_t>(ids.size())}};
  const std::vector<float> all = net.Predict("logits", net.MakeBatch({{"tokens", tokens}})).floats;
  return {all.end() - kTokenKinds, all.end()};
}

class CausalNetworkTest : public NamedCaseTest {
 protected:
  // It is registered only now, so that the tests of all registered layers do not take it up.
  static void SetUpTestSuite() {
    [[maybe_unused]] static const bool kRegistered =
        RegisterLayer("one_sequence", {CreateLayer<OneSequenceLayer>, "A test's layer.", ""});
  }

  static std::vector<int32_t> RandomIds(const TestNetwork& net, int length, int seed) {
    return RandomBatch(net.graph(), std::array{length}, seed).columns[0].ids;
  }

  // Checks each prediction of one step against a whole pass, and gives its sequence another token.
  int StepAndCompare(const TestNetwork& net, Scheduler& scheduler) {
    const std::span<const Scheduler::Prediction> predictions = scheduler.Step();
    for (const auto& [sequence, scores, after_guesses] : predictions) {
      const std::string which = fmt::format("after {} tokens", sequence->ids.size());
      ExpectSameTensors({{which, {scores.begin(), scores.end()}}},
                        {{which, LastLogits(net, sequence->ids)}});
      sequence->ids.push_back(++drawn_ * 3 % kTokenKinds);
    }
    return static_cast<int>(predictions.size());
  }

 private:
  int drawn_ = 0;
};

TEST_P(CausalNetworkTest, SequencesJoinAndLeaveWithTheLogitsOfAWholePass) {
  const TestNetwork net(LanguageModel(CausalNetworks().at(name())), backend());
  Scheduler scheduler(net.network(), /*reuses_prefixes=*/true);
  std::list<TokenSequence> sequences;
  const auto join = [&](std::vector<int32_t> ids) -> TokenSequence& {
    scheduler.Add(sequences.emplace_back(TokenSequence{.ids = std::move(ids)}));
    return sequences.back();
  };
  TokenSequence& first = join(RandomIds(net, 63, 1));
  join(RandomIds(net, 1, 2));
  EXPECT_EQ(StepAndCompare(net, scheduler), 2);
  join(RandomIds(net, 3, 3));
  EXPECT_EQ(StepAndCompare(net, scheduler), 3);
  EXPECT_EQ(StepAndCompare(net, scheduler), 3);

  // This one has a whole page and one more token in common with the first, which has left.
  std::vector<int32_t> ids(first.ids.begin(), first.ids.begin() + 65);
  ids.insert(ids.end(), {5, 6});
  scheduler.Remove(first);
  const TokenSequence& fork = join(ids);
  EXPECT_EQ(StepAndCompare(net, scheduler), 3);
  const bool is_all_paged = name() != "lstm" && name() != "gru" && name() != "plugin";
  EXPECT_EQ(fork.reused_tokens, is_all_paged ? 65 : 0);
}

TEST_P(CausalNetworkTest, StartsAgainFromHalfOfAFullContext) {
  const TestNetwork net(LanguageModel(CausalNetworks().at(name()), "context: 6"), backend());
  Scheduler scheduler(net.network(), /*reuses_prefixes=*/true);
  TokenSequence sequence{.ids = RandomIds(net, 9, 1)};
  scheduler.Add(sequence);
  for (const int seen : {6, 3, 4, 5, 6, 3}) {
    const std::vector<int32_t> last(sequence.ids.end() - seen, sequence.ids.end());
    StepAndCompare(net, scheduler);
    EXPECT_EQ(std::vector(sequence.ids.begin(), sequence.ids.end() - 1), last);
  }
}

INSTANTIATE_TEST_SUITE_P(, CausalNetworkTest,
                         testing::Combine(testing::ValuesIn(BackendsUnderTest()),
                                          testing::Values("lstm", "gru", "conv", "relative",
                                                          "grouped", "plugin", "transformer")),
                         NamedCaseTest::Describe);

TEST_P(LayerTest, ASequenceDoesNotDependOnItsNeighbours) {
  const TestNetwork net(R"(
    layer { name: "x" type: "data" data { shape: 4 sequence: true } }
    layer { name: "position" type: "position" input: "x" position { max_length: 20 } }
    layer { name: "lstm" type: "lstm" input: "position" size: 3 lstm { bidirectional: true } }
    layer { name: "gru" type: "gru" input: "lstm" size: 3 gru { bidirectional: true } }
    layer { name: "attention" type: "attention" input: "gru" attention { heads: 2 } }
    layer { name: "conv" type: "sequence_conv" input: "attention" size: 5 }
    layer { name: "y" type: "sequence_pool" input: "conv" })",
                        backend());
  const Batch alone = RandomBatch(net.graph(), std::array{5}, 1);
  Batch among = RandomBatch(net.graph(), std::array{2, 5, 0, 17}, 1);
  std::ranges::fill(among.columns[0].floats, NAN);
  std::ranges::copy(alone.columns[0].floats, among.columns[0].floats.begin() + 8);
  const std::vector<float> y = net.Predict("y", among).floats;
  ExpectSameTensors({{"y", {y.begin() + 5, y.begin() + 10}}},
                    {{"y", net.Predict("y", alone).floats}});
  EXPECT_THAT(std::vector(y.begin() + 10, y.begin() + 15), testing::Each(0));

  for (const auto& [name, gradient] :
       net.Differentiate(RandomBatch(net.graph(), std::array{0, 0}, 1)).gradients) {
    EXPECT_THAT(gradient, testing::Each(0)) << name << ", in a batch with no steps";
  }
}

TEST_P(LayerTest, ASequencePastTheLastPositionIsAnError) {
  const TestNetwork net(R"(
    layer { name: "x" type: "data" data { shape: 4 sequence: true } }
    layer { name: "y" type: "position" input: "x" position { max_length: 3 } })",
                        backend());
  EXPECT_EQ(
      ErrorOf([&] { net.Predict("y", RandomBatch(net.graph(), std::array{3, 4}, 1)); }),
      "layer \"y\" (position): sample 1: expected at most 3 steps, as max_length says, got 4");
}

}  // namespace
}  // namespace paddle_lite
