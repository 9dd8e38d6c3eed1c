#include "paddle_lite/api/predictor.h"

#include <algorithm>

#include "paddle_lite/batching/input_batcher.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/prediction/output_field.h"

namespace paddle_lite {
namespace {

template <typename T>
std::span<const T> PartOfSample(const Output& output, std::span<const T> all, int64_t sample) {
  Require(sample >= 0 && sample < output.samples, "there is no sample {}: \"{}\" has {}", sample,
          output.layer, output.samples);
  if (all.empty()) return {};
  const auto first_row = [&](int64_t i) { return output.offsets.empty() ? i : output.offsets[i]; };
  const int64_t width = std::ssize(all) / first_row(output.samples);
  return all.subspan(first_row(sample) * width,
                     (first_row(sample + 1) - first_row(sample)) * width);
}

}  // namespace

std::span<const float> Output::FloatsOf(int64_t sample) const {
  return PartOfSample(*this, floats, sample);
}

std::span<const double> Output::DoublesOf(int64_t sample) const {
  return PartOfSample(*this, doubles, sample);
}

std::span<const int32_t> Output::IdsOf(int64_t sample) const {
  return PartOfSample(*this, ids, sample);
}

std::span<const Label> Output::LabelsOf(int64_t sample) const {
  return PartOfSample(*this, labels, sample);
}

class Predictor::Runner {
 public:
  Runner(const Model& model, const PredictorOptions& options)
      : context_(model, options.threads, options.seed),
        fields_(ChooseOutputs(model.state().graph, options.layers, options.k)),
        executor_(context_.network(), TaskOf(fields_)),
        batcher_(model.state().graph, executor_.plan(), /*finite_only=*/false,
                 model.state().options.on_notice),
        results_(fields_.size()) {
    for (size_t i = 0; i < fields_.size(); ++i) {
      const Node& node = *fields_[i].node;
      outputs_.push_back({.layer = node.name(), .shape = node.type().shape});
      if (fields_[i].label_count > 0)
        results_[i].names = model.state().NamesOf(*fields_[i].target, node.type().last_axis());
    }
  }

  void Predict(const Inputs& inputs) {
    for (Output& output : outputs_) output = {.layer = output.layer, .shape = output.shape};
    batcher_.Fill(inputs, batch_);
    if (batch_.samples == 0) return;
    executor_.Feed(batch_, step_++);
    executor_.Forward();
    for (size_t i = 0; i < fields_.size(); ++i) Collect(fields_[i], results_[i], outputs_[i]);
  }

  std::span<const Output> outputs() const { return outputs_; }
  std::span<const UnseenValues> unseen() const { return batcher_.unseen(); }

 private:
  struct Result {
    Column column;
    std::span<const std::string> names;
    std::vector<Label> labels;
  };

  void Collect(const OutputField& field, Result& result, Output& output) {
    executor_.Fetch(field.index, result.column);
    field.RestoreUnits(result.column);
    result.labels.clear();
    const std::span<const float> floats = result.column.floats;
    for (size_t at = 0; !result.names.empty() && at < floats.size(); at += result.names.size()) {
      field.Rank(floats.subspan(at, result.names.size()), ranking_);
      for (size_t rank = 0; rank < ranking_.ids.size(); ++rank) {
        const int32_t id = ranking_.ids[rank];
        result.labels.push_back({result.names[id], id, ranking_.probabilities[rank]});
      }
    }
    output.samples = batch_.samples;
    output.floats = floats;
    output.doubles = result.column.doubles;
    output.ids = result.column.ids;
    output.offsets = result.column.offsets;
    output.labels = result.labels;
  }

  ExecutionContext context_;
  std::vector<OutputField> fields_;
  Executor executor_;
  InputBatcher batcher_;
  Batch batch_;
  int64_t step_ = 0;
  Ranking ranking_;
  std::vector<Result> results_;
  std::vector<Output> outputs_;
};

Predictor::Predictor(const Model& model, const PredictorOptions& options)
    : runner_("Predictor", std::make_unique<Runner>(model, options)) {}

Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;
Predictor::~Predictor() = default;

const Output& Predictor::Predict(const Inputs& inputs) {
  runner_->Predict(inputs);
  return outputs()[0];
}

std::span<const Output> Predictor::outputs() const { return runner_->outputs(); }
std::span<const UnseenValues> Predictor::unseen() const { return runner_->unseen(); }

const Output& Predictor::output(std::string_view layer) const {
  const std::span<const Output> all = outputs();
  if (const auto found = std::ranges::find(all, layer, &Output::layer); found != all.end())
    return *found;
  std::vector<std::string> names;
  for (const Output& each : all) names.emplace_back(each.layer);
  Fail("the predictor gives no layer \"{}\"{}", layer, Suggest(layer, names));
}

}  // namespace paddle_lite
