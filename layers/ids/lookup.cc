// lookup: y = weight[ids - first_id], like nn.Embedding. With `pool`, y is the sum, mean or maximum
// of all of a sample's rows, like nn.EmbeddingBag.
//
// weight: [vocab_size, size].  y: [...the shape of ids, size], or [size] with `pool`.

#include "layers/layer.h"

namespace paddle_lite {
namespace {

static_assert(static_cast<int>(Pooling::kSum) == LookupConfig::SUM &&
              static_cast<int>(Pooling::kMean) == LookupConfig::MEAN &&
              static_cast<int>(Pooling::kMax) == LookupConfig::MAX);

Initializer InitTable(float deviation, int32_t padding_row) {
  return [=](const InitContext& init) {
    InitNormal(deviation)(init);
    if (padding_row != kNoRow && padding_row % init.row_step == init.first_row)
      init.backend.Run(op::Fill{0, init.value.Rows(padding_row / init.row_step, 1)});
  };
}

class LookupLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.is_embedding = true};

  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(1);
    const ArgumentType& input = setup.IdInput(0);
    const LookupConfig& config = setup.config().lookup();
    size_ = setup.TakeSize();
    bags_.first_id = input.ids->first;
    bags_.pooling = static_cast<Pooling>(config.pool());
    if (config.has_padding_id()) {
      RequireOption(input.ids->Contains(config.padding_id()), "lookup.padding_id", "padding {}",
                    input.ids->DescribeOutside(config.padding_id()));
      bags_.padding_row = config.padding_id() - bags_.first_id;
    }
    const float deviation = NonNegativeOption("lookup.init_std", config.init_std());
    table_ = setup.AddParameter(
        {.name = "weight",
         .shape = {input.ids->count, size_},
         .initializer = InitTable(deviation, bags_.padding_row),
         .table =
             TableUse{.lazy = config.lazy(), .padding_row = bags_.padding_row, .divisible = true},
         .use = WeightUse::kPackable});

    ArgumentType output =
        bags_.pooling == Pooling::kNone ? input.FloatsOf(input.shape) : ArgumentType();
    output.shape.push_back(size_);
    setup.SetOutput(output);
    setup.KeepInput(0);
    if (bags_.pooling == Pooling::kMax) {
      argmax_ = setup.AddBuffer({.cols = size_, .dtype = DType::kInt32});
    }
  }

  void Forward(const ForwardContext& context) const override {
    context.LookUp({.table = context.parameter(table_),
                    .bags = BagsOf(context.input(0), context.offsets(0)),
                    .y = context.output().InRowsOf(size_),
                    .winners = context.buffer(argmax_)});
  }

  void Backward(const BackwardContext& context) const override {
    const auto [dtable, mode] = context.ClaimTableGradient(table_);
    context.Run(op::LookupBackward{.bags = BagsOf(context.input(0), context.offsets(0)),
                                   .winners = context.buffer(argmax_),
                                   .dy = context.output_gradient().InRowsOf(size_),
                                   .dtable = dtable,
                                   .mode = mode});
  }

  onnx::Value ExportOnnx(const onnx::ExportContext& context) const override {
    onnx::GraphWriter& w = context.writer();
    const auto rows_of = [&](const onnx::Value& ids) {
      return bags_.first_id == 0 ? ids : w.Op("Sub", {ids, w.Int(bags_.first_id)});
    };
    const auto is_not_padding = [&](const onnx::Value& rows) {
      return w.Op("Not", {w.Op("Equal", {rows, w.Int(bags_.padding_row)})});
    };
    const onnx::Value table = context.parameter(table_);
    if (bags_.pooling == Pooling::kNone) return w.Op("Gather", {table, rows_of(context.input(0))});

    const auto pool = [&](const onnx::Value& rows, const onnx::Value& mask) {
      return onnx::MaskedReduce(w, bags_.pooling, w.Op("Gather", {table, rows}), mask);
    };
    const onnx::Value rows = rows_of(context.FlatInput(0));
    if (!context.input_type(0).sequence) return pool(rows, is_not_padding(rows));
    return context.steps(0).MapGroupsToOne([&](const onnx::PaddedGroup& group) {
      const onnx::Value padded = group.Pad(rows);
      const onnx::Value mask =
          w.Op("And", {is_not_padding(padded), w.Op("Unsqueeze", {group.mask(), w.Ints({2})})});
      return pool(w.Reshape(padded, {0, -1}), w.Reshape(mask, {0, -1}));
    });
  }

 private:
  Bags BagsOf(const Matrix& ids, const Matrix& offsets) const {
    Bags bags = bags_;
    bags.ids = bags.pooling == Pooling::kNone ? ids.InRowsOf(1) : ids;
    if (bags.pooling != Pooling::kNone) bags.offsets = offsets;
    return bags;
  }

  int64_t size_ = 0;
  Bags bags_;  // The options. BagsOf adds the ids and offsets of a batch.
  ParameterId table_{};
  BufferId argmax_ = BufferId::kAbsent;
};

REGISTER_LAYER(lookup, LookupLayer,
               "Embedding: the rows of a table that ids select, or their sum, mean or maximum.", R"(
layer { name: "words" type: "data" data { vocab_size: 7 sequence: true } }
layer { name: "steps" type: "lookup" input: "words" size: 3 }
layer { name: "text" type: "lookup" input: "words" size: 3 lookup { pool: MEAN padding_id: 0 } }
)");

}  // namespace
}  // namespace paddle_lite
