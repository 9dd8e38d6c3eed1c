#include "paddle_lite/api/predictor.h"

#include <algorithm>

#include "paddle_lite/batching/input_batcher.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/prediction/batch_runner.h"
#include "paddle_lite/prediction/output_field.h"
#include "paddle_lite/prediction/prediction_writer.h"
#include "paddle_lite/prediction/row_encoder.h"
#include "paddle_lite/prediction/tagged_output.h"
#include "paddle_lite/prediction/unknown_users.h"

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
        batch_runner_(context_.network(), TaskOf(fields_), context_.threads()),
        batcher_(model.state().graph, batch_runner_.plan(), /*finite_only=*/false,
                 model.state().options.on_notice),
        tagger_(Tagger::Make(model.state().graph, fields_, batch_runner_)),
        row_encoder_(model.state().graph, batch_runner_.plan(), /*keeps_text=*/tagger_ != nullptr),
        results_(fields_.size()) {
    if (options.zeroes_unknown_users)
      unknown_users_.emplace(model.state().graph, batch_runner_.plan());
    for (size_t i = 0; i < fields_.size(); ++i) {
      const Node& node = *fields_[i].node;
      outputs_.push_back({.layer = node.name(),
                          .shape = node.type().shape,
                          .name = fields_[i].name,
                          .is_sequence = node.type().sequence,
                          .levels = fields_[i].levels,
                          .is_tagged = tagger_ != nullptr});
      if (fields_[i].label_count > 0)
        results_[i].names = model.state().NamesOf(*fields_[i].target, node.type().last_axis());
    }
  }

  void Predict(const Inputs& inputs) {
    ClearOutputs();
    if (tagger_) return Tag(batcher_.FirstFields(inputs));
    batcher_.Fill(inputs, batch_);
    RunBatch();
  }

  void PredictRows(std::span<const EncodedRow> rows) {
    ClearOutputs();
    if (tagger_) return Tag(row_encoder_.TextsOf(rows));
    row_encoder_.Join(rows, batch_);
    RunBatch();
  }

  EncodedRow Encode(std::string_view json) const {
    EncodedRow row = row_encoder_.Encode(json);
    for (const OutputField& field : fields_) {
      const ArgumentType& type = field.node->type();
      row.values += type.width() * (type.sequence ? row.tokens : 1);
    }
    return row;
  }

  std::string JsonOf(int64_t sample) const {
    Require(sample >= 0 && sample < outputs_[0].samples,
            "there is no sample {}: the last prediction had {}", sample, outputs_[0].samples);
    return '{' +
           (tagger_ ? tagger_->JsonMembers(sample) : JsonMembersOf(fields_, columns_, sample)) +
           '}';
  }

  const std::vector<InputColumn>& columns() const { return row_encoder_.columns(); }
  std::span<const Output> outputs() const { return outputs_; }
  std::span<const UnseenValues> unseen() const { return batcher_.unseen(); }

 private:
  struct Result {
    std::span<const std::string> names;
    std::vector<Label> labels;
  };

  void ClearOutputs() {
    for (Output& output : outputs_) {
      output = {.layer = output.layer,
                .shape = output.shape,
                .name = output.name,
                .is_sequence = output.is_sequence,
                .levels = output.levels,
                .is_tagged = output.is_tagged};
    }
  }

  void Tag(const std::vector<std::string>& texts) {
    tagged_.Assign(tagger_->Tag(texts), results_[0].names, outputs_[0]);
  }

  void RunBatch() {
    if (batch_.samples == 0) return;
    columns_ = batch_runner_.Run(batch_, step_++);
    if (unknown_users_) unknown_users_->Zero(batch_, columns_[0].floats);
    for (size_t i = 0; i < fields_.size(); ++i)
      Collect(fields_[i], columns_[i], results_[i], outputs_[i]);
  }

  void Collect(const OutputField& field, Column& column, Result& result, Output& output) {
    field.RestoreUnits(column);
    result.labels.clear();
    const std::span<const float> floats = column.floats;
    for (size_t at = 0; !result.names.empty() && at < floats.size(); at += result.names.size()) {
      field.Rank(floats.subspan(at, result.names.size()), ranking_);
      for (size_t rank = 0; rank < ranking_.ids.size(); ++rank) {
        const int32_t id = ranking_.ids[rank];
        result.labels.push_back({result.names[id], id, ranking_.probabilities[rank]});
      }
    }
    output.samples = batch_.samples;
    output.floats = floats;
    output.doubles = column.doubles;
    output.ids = column.ids;
    output.offsets = column.offsets;
    output.labels = result.labels;
  }

  ExecutionContext context_;
  std::vector<OutputField> fields_;
  BatchRunner batch_runner_;
  InputBatcher batcher_;
  std::unique_ptr<Tagger> tagger_;  // Null unless the model tags words.
  TaggedOutput tagged_;
  std::optional<UnknownUsers> unknown_users_;
  RowEncoder row_encoder_;
  Batch batch_;
  std::span<Column> columns_;  // The last prediction's, one for each field.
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

EncodedRow Predictor::Encode(std::string_view json) const { return runner_->Encode(json); }

const Output& Predictor::PredictRows(std::span<const EncodedRow> rows) {
  runner_->PredictRows(rows);
  return outputs()[0];
}

const std::vector<InputColumn>& Predictor::columns() const { return runner_->columns(); }
std::string Predictor::JsonOf(int64_t sample) const { return runner_->JsonOf(sample); }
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
