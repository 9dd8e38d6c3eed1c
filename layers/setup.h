#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "layers/argument.h"
#include "layers/option_error.h"
#include "layers/parameter.h"
#include "layers/traits.h"
#include "math/activation.h"
#include "proto/layer_config.pb.h"

namespace paddle_lite {

// Which of a layer's buffers. A layer gets it in Setup, and shows it to its contexts.
enum class BufferId : int8_t { kAbsent = -1 };

enum class Lifetime : uint8_t {
  kForward,      // Forward's scratch.
  kBackward,     // Backward's scratch.
  kKept,         // Forward writes it, and Backward may read it.
  kForBackward,  // The same, but absent unless Backward will run.
  kScores,       // See AddScores.
};

// Memory that the network plans for a layer.
struct Buffer {
  Lifetime lifetime = Lifetime::kKept;
  int64_t cols = 1;
  int64_t rows = 0;  // 0 means as many as the output has.
  DType dtype = DType::kFloat32;
  int64_t extra_rows = 0;         // Added to the output's.
  bool col_for_each_row = false;  // Whether a column is added for each row of the whole batch.
  bool whole_batch = false;       // Whether it also has the rows that other ranks compute.
};

// How a step's output depends on the other steps of its sequence. Generation feeds a few steps at a
// time, and keeps for each layer what this asks for.
struct Reach {
  bool later_steps = false;  // Such a layer cannot generate.
  int64_t most_steps = 0;    // That a sequence may have. 0 means any number.
  int64_t state_cols = 0;    // See ForwardContext::state.
  int64_t history_cols = 0;  // See ForwardContext::ExtendHistory.
};

// The order in which a layer wants a sample's values. The network reorders them where two layers
// differ, and users only ever see them as they are shaped.
enum class ValueOrder : uint8_t {
  kAsShaped,
  kChannelsLast,  // The first axis is moved to the end, in the inputs and in the output.
  kAny,           // It treats each element alone, and its inputs have the shape of its output.
};

// A layer's part in folding, by which prediction does two layers' work in one product.
enum class Folding : uint8_t {
  kNone,
  kTakesNext,      // Its product takes its epilogue from ForwardContext::WithNextFolded.
  kJoinsPrevious,  // It overrides Layer::FoldInto.
};

// All that a layer declares in Setup.
struct LayerSpec {
  ArgumentType output;
  std::vector<Parameter> parameters;
  std::vector<Buffer> buffers;
  std::set<int> kept_inputs;
  bool keeps_output = false;
  LossKind loss = LossKind::kNone;
  BufferId scores = BufferId::kAbsent;
  Reach reach;
  ValueOrder order = ValueOrder::kAsShaped;
  Folding folding = Folding::kNone;
  // The general options that the layer took. Setting another is an error, not a silent no-op.
  std::set<std::string> options;
};

struct NamedType {
  std::string name;
  ArgumentType type;
};

// What Layer::Setup reads and declares. Its checks throw OptionError.
class LayerSetup {
 public:
  // `implied_size` is the size that a loss expects of this layer, if one does.
  LayerSetup(const LayerConfig& config, std::vector<NamedType> inputs,
             std::optional<int64_t> implied_size = {})
      : config_(config), inputs_(std::move(inputs)), implied_size_(implied_size) {}

  // For the layer's own block. General options are taken through the functions below.
  const LayerConfig& config() const { return config_; }
  int64_t TakeSize();
  bool TakeBias();
  float TakeDropout();
  // A layer that takes its activation applies it. Otherwise the network does, in a second pass.
  Activation TakeActivation();

  int input_count() const { return static_cast<int>(inputs_.size()); }
  void ExpectInputs(int count) const;
  void ExpectAtLeastInputs(int count) const;
  const ArgumentType& Input(int index) const { return inputs_.at(index).type; }
  const ArgumentType& FloatInput(int index) const;
  const ArgumentType& IdInput(int index) const;
  // A sequence of floats.
  const ArgumentType& SequenceInput(int index) const;
  // The type that all inputs have, which must be floats.
  const ArgumentType& CommonInput() const;
  // `"query" is [64]`
  std::string DescribeInput(int index) const;
  // From NumPy's numbering of the first input's axes, the batch being 0, to one from 0 upward.
  int ResolveAxis(std::string_view option, int axis) const;

  void SetOutput(ArgumentType type);
  // The output holds the losses before their mean is taken, and no layer may read it.
  void SetLoss(LossKind kind, ArgumentType type);
  void DeclareOrder(ValueOrder order) { spec_.order = order; }
  void DeclareFolding(Folding folding) { spec_.folding = folding; }
  ParameterId AddParameter(Parameter parameter);
  BufferId AddBuffer(Buffer buffer);
  // For a loss that makes its own logits: a buffer that metrics read in place of its first input.
  // It is present only when Backward will not run.
  BufferId AddScores(int64_t cols) { return spec_.scores = AddBuffer({Lifetime::kScores, cols}); }
  // Backward may read only what is kept. The rest of the memory is put to other uses.
  void KeepInput(int index) { spec_.kept_inputs.insert(index); }
  void KeepInputs();
  void KeepOutput() { spec_.keeps_output = true; }
  // For a layer that does not treat each step alone.
  void DeclareReach(const Reach& reach) { spec_.reach = reach; }

  const LayerSpec& spec() const { return spec_; }

 private:
  const LayerConfig& config_;
  std::vector<NamedType> inputs_;
  std::optional<int64_t> implied_size_;
  LayerSpec spec_;
};

// The activation that `name` stands for. Throws OptionError.
Activation ParseActivation(std::string_view name);

}  // namespace paddle_lite
