#include "layers/setup.h"

#include <algorithm>
#include <cmath>

#include "base/suggestion.h"

namespace paddle_lite {
namespace {

std::string InputOption(int index) { return fmt::format("input[{}]", index); }

}  // namespace

Activation ParseActivation(std::string_view name) {
  const auto* found = std::ranges::find(kActivationNames, name);
  RequireOption(found != kActivationNames.end(), "activation", "unknown activation \"{}\"{}", name,
                name == "softmax"
                    ? "; softmax is a layer type of its own"
                    : Suggest(name, {kActivationNames.begin(), kActivationNames.end()}));
  return static_cast<Activation>(found - kActivationNames.begin());
}

int64_t LayerSetup::TakeSize() {
  spec_.options.insert("size");
  if (!config_.has_size() && implied_size_) return *implied_size_;
  RequireOption(config_.has_size(), "", "expected a size, such as `size: 128`");
  return PositiveOption("size", config_.size());
}

bool LayerSetup::TakeBias() {
  spec_.options.insert("bias");
  return config_.bias();
}

float LayerSetup::TakeDropout() {
  spec_.options.insert("dropout");
  RequireOption(config_.has_dropout(), "", "expected a rate, such as `dropout: 0.5`");
  const float rate = config_.dropout();
  return CheckedOption("dropout", rate, rate >= 0 && rate < 1, "at least 0 and below 1");
}

const LoraConfig* LayerSetup::TakeLora() {
  spec_.options.insert("lora");
  return config_.has_lora() ? &config_.lora() : nullptr;
}

Activation LayerSetup::TakeActivation() {
  spec_.options.insert("activation");
  return config_.has_activation() ? ParseActivation(config_.activation()) : Activation::kNone;
}

void LayerSetup::ExpectInputs(int count) const {
  RequireOption(input_count() == count, "input", "expected {} input{}, got {}", count,
                count == 1 ? "" : "s", input_count());
}

void LayerSetup::ExpectAtLeastInputs(int count) const {
  RequireOption(input_count() >= count, "input", "expected at least {} inputs, got {}", count,
                input_count());
}

const ArgumentType& LayerSetup::FloatInput(int index) const {
  RequireOption(!Input(index).ids, InputOption(index),
                "expected floats, but {}; a lookup layer turns ids into floats",
                DescribeInput(index));
  return Input(index);
}

const ArgumentType& LayerSetup::IdInput(int index) const {
  RequireOption(Input(index).ids.has_value(), InputOption(index),
                "expected ids, but {} floats; a data layer gives ids if it has a vocab_size",
                DescribeInput(index));
  return Input(index);
}

const ArgumentType& LayerSetup::SequenceInput(int index) const {
  RequireOption(FloatInput(index).sequence, InputOption(index),
                "expected a sequence, but {}; a data layer gives one if it has `sequence: true`, "
                "`text` or `tokens`, and a lookup keeps it unless it pools",
                DescribeInput(index));
  return Input(index);
}

const ArgumentType& LayerSetup::CommonInput() const {
  for (int index = 1; index < input_count(); ++index) {
    RequireOption(FloatInput(0) == FloatInput(index), "", "inputs differ in shape: {}, {}",
                  DescribeInput(0), DescribeInput(index));
  }
  return FloatInput(0);
}

std::string LayerSetup::DescribeInput(int index) const {
  return fmt::format("\"{}\" is {}", inputs_.at(index).name, ToString(Input(index)));
}

int LayerSetup::ResolveAxis(std::string_view option, int axis) const {
  const int rank = static_cast<int>(Input(0).shape.size()) + 1;
  RequireOption(axis >= -rank && axis < rank, option,
                "axis should be {} to {} (the batch is 0, and {}), got {}", -rank, rank - 1,
                DescribeInput(0), axis);
  return axis < 0 ? axis + rank : axis;
}

void LayerSetup::SetOutput(ArgumentType type) {
  Require(type.width() > 0, "the output would be empty: {}", ToString(type));
  spec_.output = std::move(type);
}

void LayerSetup::SetFixedLengthOutput(Shape step_shape, int64_t length) {
  for (int index = 0; index < input_count(); ++index) {
    RequireOption(
        !Input(index).sequence, InputOption(index),
        "this layer turns each sample into a sequence, so its input cannot be one, but {}",
        DescribeInput(index));
  }
  Require(length > 0 && length <= INT32_MAX, "a sequence may have 1 to {} steps, got {}", INT32_MAX,
          length);
  spec_.fixed_length = length;
  SetOutput({.shape = std::move(step_shape), .sequence = true});
}

void LayerSetup::SetLoss(LossKind kind, ArgumentType type) {
  spec_.options.insert("loss_weight");
  const float weight = config_.loss_weight();
  CheckedOption("loss_weight", weight, std::isfinite(weight), "finite");
  spec_.loss = kind;
  SetOutput(std::move(type));
}

ParameterId LayerSetup::AddParameter(Parameter parameter) {
  Require(ElementCount(parameter.shape) > 0, "parameter \"{}\" would be empty", parameter.name);
  if (!parameter.constant && !parameter.statistic)
    spec_.options.insert({"frozen", "share", "learning_rate_scale"});
  spec_.parameters.push_back(std::move(parameter));
  return static_cast<ParameterId>(spec_.parameters.size() - 1);
}

BufferId LayerSetup::AddBuffer(Buffer buffer) {
  spec_.buffers.push_back(buffer);
  return static_cast<BufferId>(spec_.buffers.size() - 1);
}

void LayerSetup::KeepInputs() {
  for (int index = 0; index < input_count(); ++index) KeepInput(index);
}

}  // namespace paddle_lite
