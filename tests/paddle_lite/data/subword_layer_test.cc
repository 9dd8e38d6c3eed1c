// The subwords data layer, with a published tokenizer.

#include <gmock/gmock.h>

#include <sstream>

#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/paddle_lite/allocation_count.h"
#include "tests/support/temp_folder.h"
#include "tests/support/tiny_tokenizers.h"

namespace paddle_lite {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SubwordLayerTest : public testing::Test, protected TempFolder {
 protected:
  // "text" has the tiny BERT tokenizer, in which [CLS] is 1, [SEP] 2, "a" 3 and "b" 4.
  Model Open(const std::string& options, const std::string& more_layers = "",
             const nlohmann::json& other = TinyBertTokenizer()) {
    const std::string first = TinyBertTokenizer().dump();
    const std::string second = other.dump();
    const NamedTensors tensors = {{"text.tokenizer", {ElementType::kU8, {std::ssize(first)}}},
                                  {"other.tokenizer", {ElementType::kU8, {std::ssize(second)}}},
                                  {"table.weight", {ElementType::kF32, {19, 1}}}};
    const std::string file =
        SafetensorsHeader(tensors, {}) + first + second + std::string(19 * 4, '\0');
    return Model::Load(
        Config::Parse("model { layer { name: 'text' type: 'data' data { subwords { " + options +
                      " } } }" + more_layers + "}"),
        Write("model.safetensors", file),
        {.on_notice = [this](const std::string& note) { notes.push_back(note); }});
  }

  static std::vector<int32_t> Ids(Predictor& predictor, const Inputs& inputs,
                                  const char* layer = "text") {
    predictor.Predict(inputs);
    return {predictor.output(layer).ids.begin(), predictor.output(layer).ids.end()};
  }
  std::vector<int32_t> Ids(const std::string& options, const char* text) {
    Predictor predictor(Open(options), {.layers = {"text"}});
    return Ids(predictor, text);
  }

  static constexpr const char* kTypes =
      "layer { name: 'types' type: 'data' data { subwords { token_types_of: 'text' } } }";
  std::vector<std::string> notes;
};

TEST_F(SubwordLayerTest, ItsOptionsShapeTheText) {
  EXPECT_THAT(Ids("prefix: 'b '", "a"), ElementsAre(1, 4, 3, 2));
  EXPECT_THAT(Ids("max_length: 3", "a b"), ElementsAre(1, 3, 2));
  EXPECT_THAT(Ids("", "[SEP]"), ElementsAre(1, 16, 18, 17, 2));
  EXPECT_THAT(Ids("special_tokens: true", "[SEP]"), ElementsAre(1, 2, 2));
}

TEST_F(SubwordLayerTest, RawSpecialTokensCountOnlyOutsideAPair) {
  EXPECT_THAT(Ids("raw_special_tokens: true", "[CLS] a [SEP]"), ElementsAre(1, 3, 2, 2));
  EXPECT_THAT(Ids("raw_special_tokens: true special_tokens: false", "[SEP]"),
              ElementsAre(1, 16, 18, 17, 2));
  Predictor predictor(Open("raw_special_tokens: true pair_column: 'b'"), {.layers = {"text"}});
  EXPECT_THAT(Ids(predictor, {{"text", "[SEP]"}, {"b", "a"}}), ElementsAre(1, 16, 18, 17, 2, 3, 2));
}

TEST_F(SubwordLayerTest, AnEmptySecondTextCanDifferFromAnAbsentOne) {
  const Model model = Open("pair_column: 'b' empty_pairs: true");
  Predictor predictor(model, {.layers = {"text"}});
  EXPECT_THAT(Ids(predictor, {{"text", "a"}, {"b", ""}}), ElementsAre(1, 3, 2, 2));
  EXPECT_THAT(Ids(predictor, "a"), ElementsAre(1, 3, 2));
  EXPECT_EQ(predictor.Encode(R"({"text": "a", "b": ""})").tokens, 4);
  EXPECT_EQ(predictor.Encode(R"({"text": "a", "b": null})").tokens, 3);
  std::ostringstream lines;
  model.Predict({Write("pairs.csv", "text,b\na,\n"), {"text"}}, lines);
  EXPECT_EQ(lines.str(), "{\"text\":[1,3,2,2]}\n");
}

TEST_F(SubwordLayerTest, ATextThatWasCutIsNotLearnedAsOneThatEnded) {
  const char* next = "layer { name: 'next' type: 'data' data { shifted: 'text' } }";
  Predictor predictor(Open("max_length: 4", next), {.layers = {"next"}});
  EXPECT_THAT(Ids(predictor, "a a", "next"), ElementsAre(3, 3, 2, 2));
  EXPECT_THAT(Ids(predictor, "a a b", "next"), ElementsAre(3, 3, 4, 2));
}

TEST_F(SubwordLayerTest, APredictorNotesOnceThatItCutsTexts) {
  Predictor predictor(Open("max_length: 3"), {.layers = {"text"}});
  notes.clear();
  predictor.Predict("a");
  EXPECT_THAT(notes, testing::IsEmpty());
  predictor.Predict("a b");
  predictor.Predict("b a");
  EXPECT_THAT(notes, ElementsAre(HasSubstr("cut to the max_length of 3 tokens")));
}

TEST_F(SubwordLayerTest, TakesABareTextOrAPair) {
  Predictor predictor(Open("pair_column: 'text_pair'", kTypes), {.layers = {"text", "types"}});
  EXPECT_THAT(Ids(predictor, "a"), ElementsAre(1, 3, 2));
  EXPECT_THAT(Ids(predictor, "a", "types"), ElementsAre(0, 0, 0));
  EXPECT_THAT(Ids(predictor, {{"text", "a"}}), ElementsAre(1, 3, 2));
  EXPECT_THAT(Ids(predictor, {{"text", {"a", "b"}}, {"text_pair", {"b", ""}}}),
              ElementsAre(1, 3, 2, 4, 2, 1, 4, 2));
  EXPECT_THAT(Ids(predictor, {{"text", "a"}, {"text_pair", "b"}}, "types"),
              ElementsAre(0, 0, 0, 1, 1));
}

TEST_F(SubwordLayerTest, KeepsAHostsSpacesAndLowerCasesIfAsked) {
  const std::string other =
      "layer { name: 'other' type: 'data' data { subwords { lower_case: true } } }";
  Predictor predictor(Open("", other, TinyGpt2Tokenizer()), {.layers = {"other"}});
  EXPECT_THAT(Ids(predictor, " B\n", "other"), ElementsAre(3 + ' ', 3 + 'b', 3 + '\n'));
}

TEST_F(SubwordLayerTest, ALargerVocabSizePadsTheTable) {
  const std::string table = "layer { name: 'table' type: 'lookup' input: 'text' size: 1 }";
  EXPECT_NO_THROW(Open("vocab_size: 5", table));
  EXPECT_THAT(ErrorOf([&] { Open("vocab_size: 32", table); }), HasSubstr("[32, 1]"));
}

TEST_F(SubwordLayerTest, ASharedTableNeedsOneTokenizer) {
  const std::string towers = R"(
      layer { name: 'other' type: 'data' data { subwords { prefix: 'b ' } } }
      layer { name: 'table' type: 'lookup' input: 'text' size: 1 }
      layer { name: 'again' type: 'lookup' input: 'other' size: 1 share: 'table' })";
  Predictor predictor(Open("", towers), {.layers = {"other"}});
  EXPECT_THAT(Ids(predictor, "a", "other"), ElementsAre(1, 4, 3, 2));
  EXPECT_THAT(ErrorOf([&] { Open("", towers, TinyGpt2Tokenizer()); }),
              HasSubstr("another tokenizer"));
}

TEST_F(SubwordLayerTest, FaultsInTheOptionsAreNamed) {
  const auto fault = [&](const char* options, const std::string& types) {
    return ErrorOf([&] {
      Open(options, "layer { name: 'types' type: 'data' data { subwords { " + types + " } } }");
    });
  };
  EXPECT_THAT(fault("", "token_types_of: 'txet'"),
              HasSubstr("with a `subwords` block, got \"txet\""));
  EXPECT_THAT(fault("", "token_types_of: 'text' max_length: 9"),
              HasSubstr("takes no other option"));
  EXPECT_THAT(fault("max_length: 3 pair_column: 'b'", "token_types_of: 'text'"),
              HasSubstr("should be above 3"));
}

TEST_F(SubwordLayerTest, AWarmPredictorAllocatesNothing) {
  if (!kCountsAllocations) GTEST_SKIP() << "this build cannot count allocations";
  Predictor predictor(Open("prefix: 'a long prefix, on the heap: ' max_length: 12", kTypes),
                      {.layers = {"text", "types"}});
  const char* text = "Cafés in 東京, and a good many more words";
  predictor.Predict(text);
  const int64_t before = AllocationCount();
  predictor.Predict(text);
  EXPECT_EQ(AllocationCount(), before);
}

}  // namespace
}  // namespace paddle_lite
