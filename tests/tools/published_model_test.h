#pragma once

#include <gmock/gmock.h>

#include "paddle_lite/io/safetensors.h"
#include "tests/support/tensors.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {

// Its folder has a copy of tests/published/tiny: a tiny model of each family, and some samples.
class PublishedModelTest : public TrainerTest {
 protected:
  PublishedModelTest() {
    std::filesystem::copy(PADDLE_LITE_SOURCE_DIR "/tests/published/tiny", path(),
                          std::filesystem::copy_options::recursive);
  }

  Safetensors Open(const std::string& name) const { return Safetensors::Open(PathOf(name)); }

  // `arguments` has --model and --input.
  std::vector<float> Predicted(const std::string& arguments, const std::string& layer) const {
    Succeed("predict --output=out.safetensors --layers=" + layer + " " + arguments);
    return ValuesOf(Open("out.safetensors").tensors.at(layer));
  }

  void PatchJson(const std::string& name, const std::string& changes) const {
    nlohmann::json contents = nlohmann::json::parse(Read(name));
    contents.merge_patch(nlohmann::json::parse(changes));
    Write(name, contents.dump());
  }

  // For the query "cat", its logits are -1 for "cat", 2 for "dog" and 0 for "mat".
  std::string TrainReranker() const {
    Write("net.prototxt", R"(model {
      layer { name: "query" type: "data" data { text {} } }
      layer { name: "passage" type: "data" data { text {} } }
      layer { name: "score" type: "data" data { shape: 1 } }
      layer { name: "a" type: "lookup" input: "query" size: 1 lookup { pool: SUM } }
      layer { name: "b" type: "lookup" input: "passage" size: 1 lookup { pool: SUM } }
      layer { name: "logit" type: "add" input: ["a", "b"] }
      layer { name: "loss" type: "square_error" input: ["logit", "score"] } }
      optimizer { type: "sgd" learning_rate: 0.2 } num_passes: 200)");
    Write("t.csv", "query,passage,score\ncat,cat,-1\ncat,dog,2\ncat,mat,0\n");
    Succeed("train --config=net.prototxt --train_data=t.csv --save_dir=run");
    return "run/model.safetensors";
  }
};

}  // namespace paddle_lite
