// Each family against its own library. tests/published/make_tiny_models.py recorded the values.
#include <fmt/format.h>

#include "tests/tools/published_model_test.h"

namespace paddle_lite {
namespace {

struct TinyModel {
  std::string name;
  std::string samples = "texts.csv";
  std::string output = "logits";
  int output_size = 3;
};

class PublishedFamilyTest : public PublishedModelTest,
                            public testing::WithParamInterface<TinyModel> {
 protected:
  void ExpectLibraryOutput(const std::string& arguments) const {
    const TinyModel& model = GetParam();
    EXPECT_LT(
        RelativeError(Predicted(arguments + " --input=" + model.samples, model.output),
                      ValuesOf(Open(model.name + "/expected.safetensors").tensors.at("output"))),
        1e-5)
        << arguments;
  }
};

TEST_P(PublishedFamilyTest, GivesTheOutputsOfItsLibraryInEveryForm) {
  const std::string folder = "--model=" + GetParam().name;
  ExpectLibraryOutput(folder);
  Succeed("export --output=net.prototxt " + folder);
  ExpectLibraryOutput("--config=net.prototxt " + folder);
  Succeed("export --output=one.safetensors " + folder);
  ExpectLibraryOutput("--model=one.safetensors");
  Succeed("export --format=transformers --output=back --model=one.safetensors");
  ExpectLibraryOutput("--model=back");
}

class PublishedTrainingTest : public PublishedFamilyTest {};

TEST_P(PublishedTrainingTest, ThreeStepsGiveTheWeightsOfItsLibrary) {
  const TinyModel& model = GetParam();
  const bool is_text = model.samples == "texts.csv";
  Write("net.prototxt", fmt::format(R"(model {{
          layer {{ name: "{0}" type: "data" data {{ {1} }} }}
          layer {{ name: "label" type: "data" data {{ vocab_size: {2} }} }}
          layer {{ name: "y" type: "pretrained" input: "{0}" pretrained {{ output: "{3}" }} }}
          layer {{ name: "loss" type: "softmax_cross_entropy" input: ["y", "label"] }}
        }}
        optimizer {{ type: "sgd" learning_rate: 0.02 }} num_passes: 3)",
                                    is_text ? "text" : "image",
                                    is_text ? "subwords { pair_column: 'text_pair' }" : "image {}",
                                    model.output_size, model.output));
  Succeed(fmt::format("train --config=net.prototxt --pretrained={} --train_data={} --save_dir=run",
                      model.name, model.samples));
  Succeed("export --model=run/model.safetensors --format=transformers --output=trained");

  const Safetensors expected = Open(model.name + "/expected.safetensors");
  const Safetensors trained = Open("trained/model.safetensors");
  EXPECT_GT(trained.tensors.size(), 30U);
  for (const auto& [name, tensor] : trained.tensors) {
    if (tensor.size() == 0) continue;  // It only keeps transformers from adding a head.
    ASSERT_TRUE(expected.tensors.contains("trained/" + name)) << name;
    const Tensor& wanted = expected.tensors.at("trained/" + name);
    EXPECT_EQ(tensor.shape, wanted.shape) << name;
    EXPECT_LT(RelativeError(ValuesOf(tensor), ValuesOf(wanted)), 1e-4) << name;
  }
}

std::vector<TinyModel> TrainedTinyModels() {
  return {{"bert"},
          {"bert_sentences", "texts.csv", "embedding", 5},
          {"distilbert"},
          {"roberta"},
          {"xlm_roberta"},
          {"mpnet"},
          {"vit", "images.csv"},
          {"dinov2", "images.csv", "embedding", 8},
          {"resnet", "images.csv"},
          {"resnet_basic", "images.csv"}};
}

std::vector<TinyModel> AllTinyModels() {
  std::vector<TinyModel> models = TrainedTinyModels();
  models.push_back({"bert_tagger"});
  models.push_back({"dinov2_resized", "images.csv", "embedding"});
  return models;
}

std::string NameOfTinyModel(const testing::TestParamInfo<TinyModel>& info) {
  return info.param.name;
}

void PrintTo(const TinyModel& model, std::ostream* stream) { *stream << model.name; }

INSTANTIATE_TEST_SUITE_P(Tiny, PublishedFamilyTest, testing::ValuesIn(AllTinyModels()),
                         NameOfTinyModel);
INSTANTIATE_TEST_SUITE_P(Tiny, PublishedTrainingTest, testing::ValuesIn(TrainedTinyModels()),
                         NameOfTinyModel);

}  // namespace
}  // namespace paddle_lite
