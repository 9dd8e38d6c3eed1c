// Configs with blocks, and the files of a published model.
#include <array>
#include <filesystem>

#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/pretrained/published_model.h"
#include "tests/fuzz/target.h"

namespace paddle_lite {
namespace {

const std::filesystem::path kTinyModels = PADDLE_LITE_SOURCE_DIR "/tests/published/tiny";
const std::filesystem::path kTemplates =
    PADDLE_LITE_SOURCE_DIR "/paddle_lite/pretrained/architectures";

constexpr std::array kFuzzedFiles = {
    "distilbert/architecture.prototxt",         "bert/config.json",
    "bert/model.safetensors.index.json",        "bert_sentences/modules.json",
    "bert_sentences/sentence_bert_config.json", "bert_sentences/config_sentence_transformers.json",
    "bert_sentences/1_Pooling/config.json",     "bert_sentences/2_Dense/config.json",
    "dinov2_resized/preprocessor_config.json",  "resnet/config.json",
    "resnet/preprocessor_config.json"};

// The first byte chooses a file of one of the tiny models, and the others replace its contents.
// With any other first byte, they are a config.
void FuzzPublished(std::string_view bytes) {
  static const TempFolder kFolder;
  if (!exists(kFolder.path() / "bert"))
    copy(kTinyModels, kFolder.path(), std::filesystem::copy_options::recursive);
  if (bytes.empty()) return;
  const size_t choice = static_cast<unsigned char>(bytes[0]);
  if (choice >= kFuzzedFiles.size()) {
    Config::Parse(std::string(bytes.substr(1)), kFolder.path() / "net.prototxt");
    return;
  }
  for (const std::string name : kFuzzedFiles) {
    if (exists(kTinyModels / name)) kFolder.Write(name, ReadWholeFile(kTinyModels / name));
  }
  const std::string name = kFuzzedFiles.at(choice);
  kFolder.Write(name, bytes.substr(1));
  PublishedModel::Read(kFolder.path() / name.substr(0, name.find('/')));
}

std::vector<std::string> PublishedSeeds() {
  std::vector<std::string> seeds = {'\0' + ReadWholeFile(kTemplates / "distilbert.prototxt"), R"(
    parameter { name: "sizes" default: [4, 6] }
    block {
      name: "pair" input: ["a", "b"] parameter { name: "n" default: null one_of: [1, 2, null] }
      if $(n != null and not n >= 2 or false) { layer { name: "x" type: "add" input: ["a", "b"] } }
      else { layer { name: "x" type: "fc" input: "a" size: $(sizes[-1] * 3 // 2 + len(sizes)) } }
    }
    model {
      layer { name: "x" type: "data" data { shape: $sizes } }
      layer { name: "p" type: "pair" input: ["x", "x"] repeat: 2 frozen: true pair { n: $(index < 1 ? 1 : 2) } }
      layer { name: "q" type: "pair" input: ["p", "x"] share: "p.1" }
    })",
                                    R"(
    model {
      layer { name: "text" type: "data" data { subwords { max_length: 9 } } }
      layer { name: "a" type: "pretrained" input: "text" pretrained { model: "bert" train_top_blocks: 1 } }
      layer { name: "b" type: "pretrained" input: "text" share: "a" pretrained { output: "logits" } }
    })"};
  for (size_t choice = 1; choice < kFuzzedFiles.size(); ++choice) {
    seeds.push_back(static_cast<char>(choice) +
                    ReadWholeFile(kTinyModels / kFuzzedFiles.at(choice)));
  }
  return seeds;
}

FUZZ_TARGET(published, FuzzPublished, PublishedSeeds);

}  // namespace
}  // namespace paddle_lite
