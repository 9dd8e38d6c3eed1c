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
};

}  // namespace paddle_lite
