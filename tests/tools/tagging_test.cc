// Taggers, from CoNLL files to entities.

#include <fmt/format.h>

#include "paddle_lite/paddle_lite.h"
#include "tests/tools/published_model_test.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

class TaggingTest : public PublishedModelTest {
 protected:
  static constexpr const char* kExample =
      " --config=" PADDLE_LITE_SOURCE_DIR "/examples/token_tagger.prototxt ";

  void TrainNames() const {
    std::string text;
    for (int i = 0; i < 100; ++i) {
      text += i % 2 == 0 ? "Zoë B-PER\nSmith I-PER\nsaw O\nParis B-LOC\n. O\n\n"
                         : "Paris B-LOC\nsaw O\nZoë B-PER\nSmith I-PER\n. O\n\n";
    }
    Write("t.conll", text);
    Succeed(std::string("train --train_data=t.conll --save_dir=run --num_passes=8") + kExample);
  }

  // What the data layers make of a file.
  std::string Samples(const std::string& name, const std::string& text) const {
    Write(name, text);
    return ResultOf(fmt::format("check --samples=9 --train_data={} {}", name, kExample))["samples"]
        .dump();
  }
};

TEST_F(TaggingTest, EachLayoutOfAFileGivesTheSameSamples) {
  const std::string plain = Samples("a.conll", "# O\n1 B-X\nb I-X\n\nb B-X\n");
  EXPECT_THAT(plain, HasSubstr("I-X"));
  EXPECT_EQ(
      Samples(
          "eng.train",
          "-DOCSTART- -X- O O\n\n# SYM O O\r\n1 CD O I-X\r\nb  NN O I-X\r\n \r\n\r\nb NN O I-X"),
      plain);
  EXPECT_EQ(Samples("b.iob2",
                    "# text = # 1 b\n1\t#\tO\t-\t-\n2\t1\tB-X\t-\tme\n3\tb\tI-X\t-\tme\n\n# "
                    "id\n1\tb\tB-X\t-\t-\n"),
            plain);
  EXPECT_EQ(Samples("f.tsv", "text\ttags\n#\tO\n1\tB-X\nb\tI-X\n\nb\tB-X\n"), plain);
  EXPECT_EQ(Samples("g.conll", "# newdoc\n# O\n1 B-X\nb I-X\n\n# s2\nb B-X\n"), plain);
  EXPECT_EQ(Samples("h.conll", "1 # SYM O\n2 1 CD B-X\n3 b NN I-X\n\n1 b NN B-X\n"), plain);
  const auto line = [](const char* id, const char* form, const char* upos) {
    return fmt::format("{}\t{}\t_\t{}\t_\t_\t0\troot\t_\t_\n", id, form, upos);
  };
  EXPECT_EQ(Samples("c.conllu", "# newdoc\n" + line("1-2", "#1", "_") + line("1", "#", "O") +
                                    line("2", "1", "B-X") + line("2.1", "x", "O") +
                                    line("3", "b", "E-X") + '\n' + line("1", "b", "S-X")),
            plain);
  EXPECT_EQ(Samples("d.jsonl",
                    R"({"text":["#","1","b"],"tags":["O","B-X","I-X"]}
{"text":"b","tags":"B-X"})"),
            plain);
  EXPECT_EQ(Samples("e.csv", "text,tags\n\"['#', '1', 'b']\",O B-X I-X\nb,['B-X']\n"), plain);
}

TEST_F(TaggingTest, AFaultyFileIsNamedByItsLine) {
  const auto error_of = [&](const std::string& name, const std::string& text) {
    Write(name, text);
    return FailureOf(fmt::format("train --save_dir=run --train_data={} {}", name, kExample));
  };
  EXPECT_THAT(error_of("a.conll", "a O\nb\n"), HasSubstr("a.conll:2: expected 2 fields"));
  EXPECT_THAT(error_of("a.tsv", "tokens\tlabels\nAda ran\tB-PER O\n"),
              HasSubstr("a table of sentences needs a header"));
  EXPECT_THAT(error_of("a.iob2", "1 a O\n1 b O\n"), HasSubstr("a.iob2:2: expected a blank line"));
  EXPECT_THAT(error_of("a.csv", "text,tags\nthe U.S.,O B-LOC\n"),
              HasSubstr("give the words as a list"));
}

TEST_F(TaggingTest, WordsThatASpreadsheetSavedGiveTheSameSamples) {
  const std::string plain = Samples("a.conll", "Zoë B-X\n, O\n\" O\n\nZoë B-X\n");
  for (const auto& [name, text] :
       {std::pair("b.tsv", "Word\tTag\nZoe\u0308\tB-X\n\",\"\tO\n\"\"\"\"\tO\n\t\nZoë\tB-X\n"),
        {"c.tsv", "My tags\n\nTAGS\tTEXT\tnote\nB-X\tZoë\tx\nO\t,\tx\nO\t\"\tx\n\nB-X\tZoë\tx\n"},
        {"d.csv", "text,tags\nZoë,B-X\n\",\",O\n\"\"\"\",O\n,\nZoë,B-X\n"},
        {"e.csv", "text;tags\nZoë;B-X\n,;O\n\"\"\"\";O\n;\nZoë;B-X\n"}})
    EXPECT_EQ(Samples(name, text), plain) << name;
}

TEST_F(TaggingTest, BmesAndOtherSpellingsOfTagsGiveTheSameSamples) {
  EXPECT_EQ(Samples("a.conll", "a B-ORG\nb M-Org\nc e-org\nd o\ne S_ORG\n"),
            Samples("b.conll", "a B-ORG\nb I-ORG\nc I-ORG\nd O\ne B-ORG\n"));
}

TEST_F(TaggingTest, AMistypedTagIsNamedByItsLine) {
  Write("t.conll", "Ada B-PER\nran O\n\nBob B-PER\nran 0\n");
  EXPECT_THAT(
      FailureOf(
          std::string("train --train_data=t.conll --save_dir=run --set='validation_share: 0'") +
          kExample),
      testing::AllOf(HasSubstr("t.conll:4"), HasSubstr("the tag \"0\""), HasSubstr("iob2: false")));
}

TEST_F(TaggingTest, RawTextIsCutAsInTrainingAndOffsetsCountItsIndent) {
  std::string text;
  for (int i = 0; i < 60; ++i) text += fmt::format("ship O\nAB-{} B-CODE\nnow O\n. O\n\n", 100 + i);
  Write("t.conll", text);
  Succeed(std::string("train --train_data=t.conll --save_dir=run --num_passes=8") + kExample);
  Write("q.txt", " \t ship AB-999 now.\r\n");
  const auto line =
      nlohmann::json::parse(Succeed("predict --model=run/model.safetensors --input=q.txt").out);
  EXPECT_EQ(line["words"].dump(), R"(["ship","AB-999","now","."])");
  ASSERT_EQ(line["entities"].size(), 1U);
  EXPECT_EQ(line["entities"][0]["start"], 8);
  EXPECT_EQ(line["entities"][0]["end"], 14);
}

TEST_F(TaggingTest, SpansCountOnlyIfTheirTypeAndBothEndsAreRight) {
  TrainNames();
  // The model finds two spans in each sentence, of which one is right. There are five to find.
  Write("q.conll",
        "Zoë B-PER\nSmith O\nsaw O\nParis B-LOC\n. O\n\nParis B-ORG\nsaw I-ORG\nZoë I-PER\nSmith "
        "I-PER\n. B-LOC\n");
  const Outcome outcome = Succeed("test --json --model=run/model.safetensors --test_data=q.conll");
  const auto result = nlohmann::json::parse(outcome.out);
  EXPECT_DOUBLE_EQ(result["span_precision"], 2.0 / 4);
  EXPECT_DOUBLE_EQ(result["span_recall"], 2.0 / 5);
  EXPECT_DOUBLE_EQ(result["span_f1"], 4.0 / 9);
  EXPECT_THAT(outcome.err, HasSubstr("2 words have a tag that training did not see"));
}

TEST_F(TaggingTest, EntitiesHaveTheirOffsetsInATextOfAnyLength) {
  TrainNames();
  std::string text;
  for (int i = 0; i < 300; ++i) text += "Zoë  Smith saw Paris. ";
  Write("q.csv", "id,text\n007,\" " + text + "\"\n8,\n");
  const std::string lines =
      Succeed("predict --model=run/model.safetensors --input=q.csv --keep=id").out;
  const auto entities = nlohmann::json::parse(lines.substr(0, lines.find('\n')))["entities"];
  ASSERT_EQ(entities.size(), 600U);
  EXPECT_EQ(entities[598]["text"], "Zoë  Smith");
  EXPECT_EQ(entities[598]["start"], 1 + 299 * 22);
  EXPECT_EQ(entities[599]["end"], 1 + 299 * 22 + 20);
  EXPECT_THAT(lines, testing::EndsWith(R"({"id":"8","entities":[],"words":[],"tags":[]})"
                                       "\n"));

  Predictor predictor(Model::Load(PathOf("run/model.safetensors")));
  const Entity city = predictor.Predict("Zoë Smith saw Paris.").entities[0].at(1);
  EXPECT_EQ(std::tuple(city.text, city.label, city.begin, city.end),
            std::tuple("Paris", "LOC", 15U, 20U));
  const std::vector rows = {predictor.Encode(R"(["Paris","saw","Zoë","Smith","."])")};
  EXPECT_EQ(predictor.PredictRows(rows).words[3].label, "I-PER");
}

TEST_F(TaggingTest, AFineTunedEncoderTagsPastItsLimitAndGoesBackToItsLibrary) {
  std::string text;
  std::string long_text;
  for (int i = 0; i < 400; ++i) {
    const bool is_cat = i * i % 7 < 2;
    text += std::string(is_cat ? "cat B-PET\n" : "the O\n") + (i % 10 == 9 ? "\n" : "");
    long_text += is_cat ? "cat " : "the ";
  }
  Write("t.conll", text);
  Write("q.txt", long_text);
  Succeed("train --config=" PADDLE_LITE_SOURCE_DIR
          "/examples/finetune_tagger.prototxt --pretrained=bert --train_data=t.conll "
          R"(--save_dir=run --set='num_passes: 30 optimizer { learning_rate: 0.002 } )"
          R"(model { layer { name: "text" data { subwords { max_length: 12 } } } }')");
  const Outcome outcome = Succeed("predict --model=run/model.safetensors --input=q.txt");
  const auto line = nlohmann::json::parse(outcome.out);
  ASSERT_EQ(line["tags"].size(), 400U);
  for (int i = 0; i < 400; ++i) EXPECT_EQ(line["tags"][i], i * i % 7 < 2 ? "B-PET" : "O") << i;
  EXPECT_EQ(outcome.err, "");

  // One sentence, whose last quarter has tags that the model cannot give.
  std::string sentence;
  for (int i = 0; i < 400; ++i)
    sentence += fmt::format("{} {}\n", i * i % 7 < 2 ? "cat" : "the",
                            i >= 300 ? "B-NEVER" : line["tags"][i].get<std::string>());
  Write("long.conll", sentence);
  EXPECT_DOUBLE_EQ(
      ResultOf("test --model=run/model.safetensors --test_data=long.conll")["accuracy"], 0.75);
  EXPECT_DOUBLE_EQ(
      ResultOf("train --config=" PADDLE_LITE_SOURCE_DIR
               "/examples/finetune_tagger.prototxt --pretrained=bert "
               "--train_data=t.conll --test_data=long.conll --init_model=run/model.safetensors "
               "--save_dir=again --num_passes=0 "
               R"(--set='model { layer { name: "text" data { subwords { max_length: 12 } } } }')")
          ["accuracy"],
      0.75);

  Succeed("export --model=run/model.safetensors --format=transformers --output=back");
  EXPECT_THAT(Read("back/config.json"), HasSubstr("BertForTokenClassification"));
  EXPECT_DOUBLE_EQ(ResultOf("test --model=back --test_data=t.conll")["span_f1"], 1);
}

TEST_F(TaggingTest, ListsOfNamesAreInputsAndLabelsAsTheyAre) {
  Write("net.prototxt", R"(model {
    layer { name: "pages" type: "data" data { category { multiple: true } } }
    layer { name: "acts" type: "data" data { tags {} } }
    layer { name: "logits" type: "lookup" input: "pages" size: 2 }
    layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "acts"] } }
    optimizer { learning_rate: 0.5 } num_passes: 20 train_data { keep_case: true })");
  Write("t.jsonl", R"({"pages":["New York","SKU-1","sku-1"],"acts":["look at","buy","look at"]})");
  EXPECT_EQ(ResultOf("train --config=net.prototxt --train_data=t.jsonl --save_dir=run")["accuracy"],
            1);
  Write("q.csv", "pages\nSKU-1|sku-1\n");
  EXPECT_THAT(FailureOf("predict --model=run/model.safetensors --input=q.csv"),
              HasSubstr("separator: \"|\""));
}

}  // namespace
}  // namespace paddle_lite
