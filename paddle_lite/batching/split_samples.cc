// Reads what a stratified split needs to know of each sample: its class, and its copies or group.

#include <xxhash.h>

#include <algorithm>
#include <deque>
#include <set>

#include "layers/traits.h"
#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/input_fields.h"
#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/batching/split_parts.h"
#include "paddle_lite/batching/stratified_split.h"
#include "paddle_lite/data/name_key.h"

namespace paddle_lite {
namespace {

// The name of the layer with the classes of the first loss that has any. Empty if none has.
std::string FindClassLayerName(const ModelConfig& model) {
  for (const LayerConfig& layer : model.layer()) {
    const LayerTraits traits = TraitsOf(layer);
    if (layer.input_size() >= 2 &&
        (traits.compares_with_target == LossKind::kClasses ||
         traits.compares_with_target == LossKind::kBinary || traits.owns_output_weights))
      return layer.input(1);
  }
  return "";
}

std::vector<const LayerConfig*> DataLayersInUse(const ModelConfig& model) {
  std::set<std::string_view> read;
  for (const LayerConfig& layer : model.layer())
    read.insert(layer.input().begin(), layer.input().end());
  std::vector<const LayerConfig*> layers;
  for (const LayerConfig& layer : model.layer()) {
    if (TraitsOf(layer).is_data && read.contains(layer.name())) layers.push_back(&layer);
  }
  return layers;
}

// Two texts or images are not equal by chance.
bool HasTableCells(const LayerConfig* layer) {
  const DataLayerConfig& data = layer->data();
  return data.has_category() || data.has_label() || data.has_numbers() || data.has_binned() ||
         (!ReadsColumns(*layer) && !data.has_image() && !data.sequence());
}

class SampleSplitter {
 public:
  SampleSplitter(const DataToSplit& data, const SplitBy& by, const Holdout& holdout,
                 std::vector<Part>& parts)
      : data_(data),
        layers_(DataLayersInUse(data.config.proto().model())),
        class_layer_(FindClassLayerName(data.config.proto().model())),
        is_by_group_(by.kind == SplitKind::kByGroup),
        group_(is_by_group_ ? std::vector{ColumnRef{by.column}} : std::vector<ColumnRef>()),
        split_(ChooseMatch(), holdout, parts) {}

  bool Run() {
    // A history's samples are its users, of whom its rows say nothing but that there are no more.
    finds_copies_ = !is_by_group_ && std::ranges::none_of(layers_, [](const LayerConfig* layer) {
      return layer->data().has_history();
    });
    if (data_.samples.empty() && AreRows(data_.config, data_.files)) {
      ReadRows();
    } else if (!data_.samples.empty() && (is_by_group_ || CountLayersWithColumns() > 0)) {
      ReadInputs();
    } else if (is_by_group_) {
      data_.config.FailAt("validation_split",
                          "validation_split needs a table with columns, not tensors");
    } else {
      ReadTensors();
    }
    return split_.Finish();
  }

 private:
  StratifiedSplit::Match ChooseMatch() const {
    using enum StratifiedSplit::Match;
    if (is_by_group_) return kGroup;
    return std::ranges::all_of(layers_, HasTableCells) ? kCopyOrChance : kCopy;
  }

  int64_t CountLayersWithColumns() const {
    return std::ranges::count_if(layers_,
                                 [](const LayerConfig* layer) { return ReadsColumns(*layer); });
  }

  void ReadRows() {
    data_.files.RequireRereadable();
    std::vector<const Encoder*> readers;
    readers.reserve(layers_.size() + 1);
    for (const LayerConfig* layer : layers_)
      readers.push_back(data_.encoders.at(layer->name()).get());
    readers.push_back(&group_);
    RowFiles rows(data_.files, readers);
    if (rows.images() != nullptr) rows.images()->MixClasses();  // As a source of batches does.
    while (rows.Next()) {
      rows.ForEachEncoder([this](size_t i, const Fields& fields) {
        AddFields(i < layers_.size() ? layers_[i] : nullptr, fields);
      });
      EndSample();
    }
  }

  void ReadInputs() {
    // Plain floats or ids beside the columns could be all that tells two samples apart.
    finds_copies_ = finds_copies_ && CountLayersWithColumns() == std::ssize(layers_);
    InputIndex index(data_.samples);
    std::deque<std::pair<const LayerConfig*, InputFields>> readers;
    int64_t count = INT64_MAX;  // Encoding reports inputs whose lengths differ.
    const auto bind = [&](const LayerConfig* layer, const std::string& name,
                          const Encoder& reader) {
      InputFields& fields = readers.emplace_back(layer, InputFields(name, reader)).second;
      count =
          std::min(count, fields.Bind(index, layer != nullptr ? fields.FindWhole(index) : nullptr));
    };
    for (const LayerConfig* layer : layers_) {
      if (!ReadsColumns(*layer)) continue;
      AtPlace(fmt::format("train_samples: layer \"{}\" (data)", layer->name()),
              [&] { bind(layer, layer->name(), *data_.encoders.at(layer->name())); });
    }
    if (is_by_group_) bind(nullptr, "validation_split", group_);
    for (int64_t sample = 0; sample < count; ++sample) {
      try {
        for (auto& [layer, fields] : readers) AddFields(layer, fields.Of(sample));
      } catch (const Error& error) {
        Fail("train_samples: sample {}: {}", sample, error.what());
      }
      EndSample();
    }
  }

  void ReadTensors() {
    constexpr int kSamplesAtOnce = 64;
    const Graph graph(data_.config, data_.encoders);
    const Plan plan(graph, {graph.losses()});
    const auto source = data_.samples.empty()
                            ? OpenData({graph, plan, data_.files})
                            : OpenInputs(graph, plan, data_.samples, {}, "train_samples");
    ForEachBatch(*source, kSamplesAtOnce, [&](const Batch& batch, int64_t /*number*/) {
      for (int64_t sample = 0; sample < batch.samples; ++sample) {
        for (const int input : graph.inputs()) {
          const Node& node = graph.node(input);
          if (plan.nodes[input].needed) AddValues(node, batch.columns[node.column], sample);
        }
        EndSample();
      }
    });
  }

  // `layer` is null for the group's column. A row without a group belongs to none.
  void AddFields(const LayerConfig* layer, const Fields& fields) {
    constexpr size_t kLongestName = 256;
    const bool is_class = layer != nullptr && layer->name() == class_layer_;
    for (const std::string& field : fields.values) {
      const bool is_cell = layer != nullptr ? finds_copies_ : !field.empty();
      if (!is_cell && !is_class) continue;
      if (field.size() <= kLongestName) NameKey(field, /*keep_case=*/false, key_);
      const std::string& key = field.size() <= kLongestName ? key_ : field;
      const uint64_t hash = XXH3_64bits(key.data(), key.size());
      if (is_cell) cells_.push_back(hash);
      if (is_class) stratum_ = hash;
    }
  }

  void AddValues(const Node& node, const Column& column, int64_t sample) {
    const bool is_sequence = node.type().sequence;
    const int64_t width = node.type().width();
    const int64_t first = (is_sequence ? column.offsets[sample] : sample) * width;
    const int64_t end = (is_sequence ? column.offsets[sample + 1] : sample + 1) * width;
    const auto hash = [&](const auto& values) {
      return XXH3_64bits(values.data() + first, (end - first) * sizeof(values[0]));
    };
    cells_.push_back(node.type().ids ? hash(column.ids) : hash(column.floats));
    if (node.name() == class_layer_) stratum_ = cells_.back();
  }

  void EndSample() {
    split_.Add(cells_, stratum_);
    cells_.clear();
  }

  const DataToSplit& data_;
  std::vector<const LayerConfig*> layers_;
  std::string class_layer_;
  bool is_by_group_;
  PlainColumns group_;
  StratifiedSplit split_;
  bool finds_copies_ = true;
  // These are of the current sample.
  std::vector<uint64_t> cells_;
  uint64_t stratum_ = 0;
  std::string key_;
};

}  // namespace

bool SetAsideByClass(const DataToSplit& data, const SplitBy& by, const Holdout& holdout,
                     std::vector<Part>& parts) {
  return SampleSplitter(data, by, holdout, parts).Run();
}

}  // namespace paddle_lite
