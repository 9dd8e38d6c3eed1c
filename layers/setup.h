#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "layers/argument.h"
#include "layers/option_error.h"
#include "layers/parameter.h"
#include "layers/traits.h"
#include "math/activation.h"
#include "proto/layer_config.pb.h"

namespace paddle_lite {

// A handle to one of a layer's buffers. AddBuffer returns it, and the contexts accept it.
enum class BufferId : int8_t { kAbsent = -1 };

// When a buffer holds its contents. At other times, the network reuses its memory.
enum class Lifetime : uint8_t {
  kForward,      // Scratch memory for Forward.
  kBackward,     // Scratch memory for Backward.
  kKept,         // Forward writes it, and Backward may read it.
  kForBackward,  // Like kKept, but it is absent unless Backward will run.
  kScores,       // See LayerSetup::AddScores.
};

// A matrix that the network allocates for a layer, besides its output.
struct Buffer {
  Lifetime lifetime = Lifetime::kKept;
  int64_t cols = 1;
  int64_t rows = 0;  // 0 means as many as the output has: one for each sample or step.
  DType dtype = DType::kFloat32;
  int64_t extra_rows = 0;         // How many rows it has besides the output's.
  int64_t cols_for_each_row = 0;  // How many columns it gains for each row of the whole batch.
  bool whole_batch = false;       // Whether it has rows for other ranks' samples too; see peers.h.
};

// Which other steps of its sequence a step's output depends on. Generation feeds a few steps in
// each call, and keeps the recurrent state and the KV cache that this asks for between calls.
struct ReceptiveField {
  bool later_steps = false;  // Whether it is not causal. Such a layer cannot generate.
  // The greatest length of a sequence. 0 means that there is no limit.
  int64_t max_steps = 0;
  int64_t state_cols = 0;  // The width of ForwardContext::state.
  // Whether Forward takes a ragged batch in generation, in which each sequence has its own past
  // (see Sequences::pasts). Any other layer is run on one sequence at a time.
  bool ragged = false;
  // The number of floats that it needs in each page of the KV cache; see KvPages.
  int64_t kv_page_floats = 0;
};

// The layout in which a layer reads its inputs and writes its output, like PyTorch's memory_format.
// The network transposes between layers that differ. Users only ever see kChannelsFirst.
enum class MemoryFormat : uint8_t {
  kChannelsFirst,  // Row-major in the declared shape: NCHW for images.
  kChannelsLast,   // The sample's first axis is moved to the end: NHWC for images.
  kAny,            // The layer is element-wise, and its inputs have the shape of its output.
};

// A layer's part in folding. Prediction folds a layer such as batch norm into the scale and bias
// (the epilogue) of the matrix product or convolution before it.
enum class Folding : uint8_t {
  kNone,
  kTakesNext,      // The next layer can be folded into it. It calls ForwardContext::WithNextFolded.
  kJoinsPrevious,  // It can be folded into the previous layer. It overrides Layer::FoldInto.
};

// Everything that a layer declares in Setup.
struct LayerSpec {
  ArgumentType output;
  std::vector<Parameter> parameters;
  std::vector<Buffer> buffers;
  std::set<int> kept_inputs;
  bool keeps_output = false;
  LossKind loss = LossKind::kNone;
  BufferId scores = BufferId::kAbsent;
  ReceptiveField receptive_field;
  MemoryFormat memory_format = MemoryFormat::kChannelsFirst;
  Folding folding = Folding::kNone;
  // The general options that the layer uses. Setting any other in the config is an error.
  std::set<std::string> options;
  // For a layer that turns each sample into a sequence: the length of that. Otherwise it is 0.
  int64_t fixed_length = 0;
  bool has_receptive_field = false;  // Whether the layer declared one.
  // If there are any, multiplying all of these by a positive factor multiplies the output by it.
  std::vector<ParameterId> output_scales;
};

struct NamedType {
  std::string name;
  ArgumentType type;
};

// What Layer::Setup reads and declares. Its checks throw OptionError.
class LayerSetup {
 public:
  // `implied_size` is the size of the target that a loss compares this layer with, if there is one.
  LayerSetup(const LayerConfig& config, std::vector<NamedType> inputs,
             std::optional<int64_t> implied_size = {})
      : config_(config), inputs_(std::move(inputs)), implied_size_(implied_size) {}

  // Read the layer's own block from this. Read general options through the Take functions, which
  // check them and record that the layer accepts them.
  const LayerConfig& config() const { return config_; }
  int64_t TakeSize();
  bool TakeBias();
  float TakeDropout();
  // Null if the layer has no adapter.
  const LoraConfig* TakeLora();
  // A layer that calls this applies the activation itself. Otherwise the network appends a layer.
  Activation TakeActivation();

  int input_count() const { return static_cast<int>(inputs_.size()); }
  void ExpectInputs(int count) const;
  void ExpectAtLeastInputs(int count) const;
  const ArgumentType& Input(int index) const { return inputs_.at(index).type; }
  const ArgumentType& FloatInput(int index) const;
  const ArgumentType& IdInput(int index) const;
  // Requires a sequence of floats.
  const ArgumentType& SequenceInput(int index) const;
  // Requires all inputs to be floats of one shape, and returns their type.
  const ArgumentType& CommonInput() const;
  // For error messages: `"query" is [64]`.
  std::string DescribeInput(int index) const;
  // Checks an axis of the first input, and resolves a negative one as NumPy does. The batch is 0.
  int ResolveAxis(std::string_view option, int axis) const;

  void SetOutput(ArgumentType type);
  // For a layer whose inputs are not sequences: its output is `length` steps for each sample.
  void SetFixedLengthOutput(Shape step_shape, int64_t length);
  // For a loss. Its output holds the losses before their mean is taken, and no layer may read it.
  void SetLoss(LossKind kind, ArgumentType type);
  void DeclareMemoryFormat(MemoryFormat format) { spec_.memory_format = format; }
  void DeclareFolding(Folding folding) { spec_.folding = folding; }
  // See LayerSpec::output_scales. An id may be absent.
  void DeclareOutputScales(std::vector<ParameterId> ids) {
    std::erase(ids, ParameterId::kAbsent);
    spec_.output_scales = std::move(ids);
  }
  ParameterId AddParameter(Parameter parameter);
  // Takes the option `bias`, and adds the parameter if that is true. Otherwise the id is absent.
  ParameterId AddBias(Parameter bias) {
    return TakeBias() ? AddParameter(std::move(bias)) : ParameterId::kAbsent;
  }
  // A parameter that follows from the config alone; see Parameter::constant.
  ParameterId AddConstant(std::string name, Shape shape, Initializer initializer) {
    return AddParameter(
        {std::move(name), std::move(shape), std::move(initializer), /*constant=*/true});
  }
  // A parameter that was added earlier, for changing its declaration. `id` must not be absent.
  Parameter& parameter(ParameterId id) { return spec_.parameters.at(static_cast<int>(id)); }
  BufferId AddBuffer(Buffer buffer);
  // For a loss that computes its own logits. Adds a buffer for them, which metrics read instead of
  // the first input. The buffer is present only when Backward will not run.
  BufferId AddScores(int64_t cols) { return spec_.scores = AddBuffer({Lifetime::kScores, cols}); }
  // Backward may read only what is kept, as with PyTorch's save_for_backward. The memory of any
  // other input or output has been reused by then.
  void KeepInput(int index) { spec_.kept_inputs.insert(index); }
  void KeepInputs();
  void KeepOutput() { spec_.keeps_output = true; }
  // For a layer whose output at one step depends on other steps, or on the step's position.
  void DeclareReceptiveField(const ReceptiveField& field) {
    spec_.receptive_field = field;
    spec_.has_receptive_field = true;
  }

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
