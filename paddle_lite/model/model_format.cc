#include "paddle_lite/model/model_format.h"

#include <google/protobuf/text_format.h>

#include <algorithm>
#include <span>

#include "base/check.h"
#include "base/usable_memory.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/pretrained/published_source.h"

namespace paddle_lite {

std::string StoredConfig(TrainerConfig config) {
  // Neither the data's paths nor the checkpoint interval means anything on another machine.
  if (config.has_train_data()) config.mutable_train_data()->clear_path();
  if (config.has_test_data()) config.mutable_test_data()->clear_path();
  config.clear_checkpoint();
  config.clear_trials();  // They do not change the model.
  for (int i = 0; i < config.model().source_size(); ++i)
    RemoveLocalPaths(*config.mutable_model()->mutable_source(i));
  google::protobuf::TextFormat::Printer printer;
  printer.SetUseShortRepeatedPrimitives(true);  // A long list of numbers then takes one line.
  std::string text;
  Require(printer.PrintToString(config, &text), "cannot write the config as text");
  return text;
}

ComputedTensorBudget::ComputedTensorBudget(int64_t file_bytes)
    : limit_(std::max(kAlwaysMadeBytes, file_bytes)) {}

void ComputedTensorBudget::Spend(const GraphParameter& parameter) {
  spent_ += ElementCount(parameter.declared->shape) * SizeOf(DType::kFloat32);
  Require(spent_ <= limit_,
          "\"{}\" of shape {} is computed from the config when the model is loaded, and a model of "
          "this size may have at most {} of such values",
          parameter.name, ToString(parameter.declared->shape), FormatBytes(limit_));
}

}  // namespace paddle_lite
