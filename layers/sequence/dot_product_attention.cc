// Multi-head scaled dot-product attention, without projections or position embeddings.
//
//   y = softmax(q k^T / sqrt(size / heads) + relative_bias[bucket(key - query), head]) v
//
// Inputs:     queries, keys and values: sequences of the same lengths, or one input with all three
//             side by side. A query has `size` values, and a key or value size * kv_heads / heads.
// Output:     a sequence of [size], with the heads side by side.
// Parameters: relative_bias [relative_buckets, heads], if relative_buckets is set.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "layers/layer.h"

namespace paddle_lite {
namespace {

constexpr int64_t kMostRelativeBuckets = 512;
constexpr int64_t kMostRelativeDistance = 4096;

// The bidirectional relative position buckets of T5 and MPNet. Keys after the query have the upper
// half of the buckets. In each half, the nearest distances have a bucket each, and the remaining
// buckets widen logarithmically up to `max_distance`.
struct RelativeBuckets {
  int64_t count = 0;
  int64_t max_distance = 0;

  // The number of offsets from -max_distance to max_distance.
  int64_t offsets() const { return 2 * max_distance + 1; }

  // `offset` is the key's position minus the query's.
  int64_t BucketOf(int64_t offset) const {
    const int64_t half = count / 2;
    const int64_t exact = half / 2;
    const int64_t first = offset > 0 ? half : 0;
    const int64_t distance = std::abs(offset);
    if (distance < exact) return first + distance;
    // Each step is rounded to float as in PyTorch, which decides the distances on a bucket's edge.
    const auto log_of = [](double ratio) { return static_cast<float>(std::log(ratio)); };
    const float fraction = log_of(static_cast<float>(distance) / static_cast<float>(exact)) /
                           log_of(static_cast<double>(max_distance) / static_cast<double>(exact));
    const auto beyond = static_cast<int64_t>(fraction * static_cast<float>(half - exact));
    return first + std::min(exact + beyond, half - 1);
  }

  // A [count, offsets()] matrix with a 1 in each offset's bucket.
  Initializer InitOneHot() const {
    return [*this](const InitContext& init) {
      std::vector<float> one_hot(count * offsets(), 0);
      for (int64_t col = 0; col < offsets(); ++col)
        one_hot[BucketOf(col - max_distance) * offsets() + col] = 1;
      init.backend.Upload(one_hot, init.value);
    };
  }
};

class DotProductAttentionLayer : public Layer {
 public:
  void Setup(LayerSetup& setup) override {
    const DotProductAttentionConfig& config = setup.config().dot_product_attention();
    SetUpSizes(setup, config);
    causal_ = config.causal();
    window_ = NonNegativeOption("dot_product_attention.window", config.window());
    RequireOption(window_ == 0 || causal_, "dot_product_attention.window",
                  "a sliding window needs `causal: true`");
    setup.SetOutput(setup.Input(0).FloatsOf({size_}));
    setup.KeepInputs();
    setup.KeepOutput();
    const int64_t head_size = size_ / heads_;
    setup.DeclareReceptiveField(
        {.later_steps = !causal_,
         .ragged = true,
         .kv_page_floats = kv_size_ / head_size * KvPages::FloatsPerHead(head_size)});
    logsumexp_ = setup.AddBuffer({Lifetime::kKept, heads_});
    spare_gradients_ = setup.AddBuffer({Lifetime::kBackward, size_ + 2 * kv_size_});
    SetUpRelativeBias(setup, config);
  }

  void Forward(const ForwardContext& context) const override {
    const op::Attend attend = AttendOp(context);
    if (attend.position_bias) {
      context.Run(op::Gemm{.a = context.parameter(relative_bias_),
                           .transpose_a = true,
                           .b = context.parameter(one_hot_),
                           .c = attend.position_bias});
    }
    context.Attend(attend);
  }

  // The kernel overwrites all three gradients. One that must be added, or is not wanted, goes to a
  // spare buffer first.
  void Backward(const BackwardContext& context) const override {
    std::array<Destination, 3> claimed;
    std::array<Matrix, 3> written;
    const Matrix spare = context.buffer(spare_gradients_);
    for (int i = 0; i < context.input_count(); ++i) {
      claimed[i] = context.ClaimInputGradient(i);
      written[i] = claimed[i] && !claimed[i].adds() ? Matrix(claimed[i])
                   : packed_                        ? spare
                                                    : Part(spare, i);
    }
    const auto gradient = [&](int part) {
      return packed_ ? Part(written[0], part) : written[part];
    };
    const Destination dbias = context.ClaimGradient(relative_bias_);
    const Matrix doffset_bias = dbias ? context.buffer(doffset_bias_) : Matrix();
    context.Run(op::AttendBackward{.forward = AttendOp(context),
                                   .dy = context.output_gradient(),
                                   .dqueries = gradient(0),
                                   .dkeys = gradient(1),
                                   .dvalues = gradient(2),
                                   .dposition_bias = doffset_bias});
    for (int i = 0; i < 3; ++i) {
      if (claimed[i] && claimed[i].adds()) context.Run(op::Copy{written[i], claimed[i]});
    }
    if (dbias) {
      context.Run(op::Gemm{
          .a = context.parameter(one_hot_), .b = doffset_bias, .transpose_b = true, .c = dbias});
    }
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    const std::vector<onnx::Value> qkv =
        packed_ ? w.OpWithOutputs(3, "Split",
                                  {context.FlatInput(0), w.Ints({size_, kv_size_, kv_size_})},
                                  {{"axis", 1}})
                : std::vector{context.FlatInput(0), context.FlatInput(1), context.FlatInput(2)};
    onnx::AttentionInputs inputs{.queries = qkv[0],
                                 .keys = qkv[1],
                                 .values = qkv[2],
                                 .heads = heads_,
                                 .head_size = size_ / heads_,
                                 .causal = causal_,
                                 .group_size = size_ / kv_size_,
                                 .window = window_};
    if (buckets_.count > 0) {
      Shape buckets(buckets_.offsets());
      for (int64_t col = 0; col < buckets_.offsets(); ++col)
        buckets[col] = buckets_.BucketOf(col - buckets_.max_distance);
      const onnx::Value by_offset =
          w.Op("Gather", {context.parameter(relative_bias_), w.Ints(buckets)});
      inputs.position_bias = w.Transpose(by_offset, {1, 0});
      inputs.max_offset = buckets_.max_distance;
    }
    return onnx::Attention(w, context.steps(0), inputs);
  }

 private:
  void SetUpSizes(LayerSetup& setup, const DotProductAttentionConfig& config) {
    packed_ = setup.input_count() == 1;
    if (!packed_) setup.ExpectInputs(3);
    const int64_t width = setup.SequenceInput(0).width();
    heads_ = config.heads();
    RequireOption(heads_ > 0 && (packed_ || width % heads_ == 0), "dot_product_attention.heads",
                  "heads should divide the input's size, got {} heads, and {}", heads_,
                  setup.DescribeInput(0));
    const int64_t kv_heads = config.has_kv_heads() ? config.kv_heads() : heads_;
    RequireOption(kv_heads > 0 && heads_ % kv_heads == 0, "dot_product_attention.kv_heads",
                  "kv_heads should divide heads, which is {}, got {}", heads_, kv_heads);
    const int64_t input_heads = packed_ ? heads_ + 2 * kv_heads : heads_;
    RequireOption(width % input_heads == 0, "input",
                  "a single input holds the queries, keys and values, so its size should be a "
                  "multiple of their {} heads, but {}",
                  input_heads, setup.DescribeInput(0));
    size_ = width / input_heads * heads_;
    kv_size_ = width / input_heads * kv_heads;
    for (int i = 1; i < setup.input_count(); ++i) {
      RequireOption(setup.SequenceInput(i).width() == kv_size_, "input",
                    "expected keys and values of size {}, for {} kv_heads of size {}, but {}",
                    kv_size_, kv_heads, size_ / heads_, setup.DescribeInput(i));
    }
  }

  // The queries (0), keys (1) or values (2) in a matrix that has them side by side.
  Matrix Part(const Matrix& all, int part) const {
    return part == 0 ? all.Columns(0, size_) : all.Columns(size_ + (part - 1) * kv_size_, kv_size_);
  }

  // The kernel takes a bias for each offset. A product with a one-hot matrix looks those up from
  // the buckets, and its transpose sums their gradients.
  void SetUpRelativeBias(LayerSetup& setup, const DotProductAttentionConfig& config) {
    buckets_ = {config.relative_buckets(), config.relative_max_distance()};
    if (buckets_.count == 0) {
      RequireOption(!config.has_relative_max_distance(),
                    "dot_product_attention.relative_max_distance",
                    "relative_max_distance has no effect without relative_buckets");
      return;
    }
    CheckedOption("dot_product_attention.relative_buckets", buckets_.count,
                  buckets_.count >= 4 && buckets_.count <= kMostRelativeBuckets,
                  fmt::format("4 to {}", kMostRelativeBuckets));
    const int64_t least_distance = buckets_.count / 4 + 1;
    CheckedOption(
        "dot_product_attention.relative_max_distance", buckets_.max_distance,
        buckets_.max_distance >= least_distance && buckets_.max_distance <= kMostRelativeDistance,
        fmt::format("{} to {}", least_distance, kMostRelativeDistance));
    relative_bias_ = setup.AddParameter({"relative_bias",
                                         {buckets_.count, heads_},
                                         InitNormal(1 / std::sqrt(static_cast<float>(size_)))});
    one_hot_ = setup.AddConstant("bucket_of_offset", {buckets_.count, buckets_.offsets()},
                                 buckets_.InitOneHot());
    offset_bias_ = setup.AddBuffer({Lifetime::kKept, buckets_.offsets(), heads_});
    doffset_bias_ = setup.AddBuffer({Lifetime::kBackward, buckets_.offsets(), heads_});
  }

  template <typename ContextType>
  op::Attend AttendOp(const ContextType& context) const {
    const auto input = [&](int part) {
      return packed_ ? Part(context.input(0), part) : context.input(part);
    };
    return {.sequences = context.sequences(0),
            .heads = heads_,
            .causal = causal_,
            .queries = input(0),
            .keys = input(1),
            .values = input(2),
            .y = context.output(),
            .log_totals = context.buffer(logsumexp_),
            .position_bias = context.buffer(offset_bias_),
            .window = window_};
  }

  bool packed_ = false;  // Whether one input holds the queries, keys and values.
  int64_t size_ = 0;
  int64_t kv_size_ = 0;
  int64_t window_ = 0;
  int64_t heads_ = 1;
  bool causal_ = false;
  RelativeBuckets buckets_;
  ParameterId relative_bias_ = ParameterId::kAbsent;
  ParameterId one_hot_ = ParameterId::kAbsent;
  BufferId offset_bias_ = BufferId::kAbsent;  // [heads, offsets]
  BufferId doffset_bias_ = BufferId::kAbsent;
  BufferId logsumexp_{};
  BufferId spare_gradients_{};
};

REGISTER_LAYER(dot_product_attention, DotProductAttentionLayer,
               "Multi-head attention of queries over keys and values, without projections.", R"(
layer { name: "x" type: "data" data { shape: 4 sequence: true } }
layer { name: "q" type: "fc" input: "x" size: 6 }
layer { name: "k" type: "fc" input: "x" size: 6 bias: false }
layer { name: "v" type: "fc" input: "x" size: 6 }
layer { name: "y" type: "dot_product_attention" input: ["q", "k", "v"]
        dot_product_attention { heads: 2 relative_buckets: 8 relative_max_distance: 4 } }
layer { name: "qkv" type: "fc" input: "x" size: 16 bias: false }
layer { name: "z" type: "dot_product_attention" input: "qkv"
        dot_product_attention { heads: 4 kv_heads: 2 causal: true window: 2 } }
)");

}  // namespace
}  // namespace paddle_lite
