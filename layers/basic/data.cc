// data: an input of the network. A sample is floats of `shape`, or ids below `vocab_size`, or a
// sequence of either. For a `text`, `label` or other column block, the encoder fills in those
// options.

#include "layers/layer.h"

namespace paddle_lite {
namespace {

class DataLayer : public Layer {
 public:
  static constexpr LayerTraits kLayerTraits = {.is_data = true};

  void Setup(LayerSetup& setup) override {
    setup.ExpectInputs(0);
    const DataLayerConfig& data = setup.config().data();
    RequireOption(data.shape_size() > 0 || data.has_vocab_size(), "data",
                  "expected `data {{ shape: 784 }}` for floats, `data {{ vocab_size: 10 }}` for "
                  "ids, or a `text`, `category`, `label` or `numbers` block");
    ArgumentType type{{data.shape().begin(), data.shape().end()}, data.sequence()};
    for (const int64_t size : type.shape) PositiveOption("data.shape", size);
    if (data.has_vocab_size()) {
      PositiveOption("data.vocab_size", data.vocab_size());
      RequireOption(int64_t{data.first_id()} + data.vocab_size() - 1 <= INT32_MAX, "data.first_id",
                    "the last id should be at most {}", INT32_MAX);
      type.ids = {data.first_id(), data.vocab_size()};
    } else {
      RequireOption(!data.has_first_id(), "data.first_id", "first_id needs a vocab_size");
    }
    setup.SetOutput(type);
  }

  // The network copies the batch straight into the output.
  void Forward(const ForwardContext& /*context*/) const override {}
};

REGISTER_LAYER(data, DataLayer, "An input of the network: floats or ids, or a sequence of either.",
               R"(
layer { name: "image" type: "data" data { shape: [3, 4] } }
layer { name: "words" type: "data" data { vocab_size: 10 sequence: true } }
)");

}  // namespace
}  // namespace paddle_lite
