#include "paddle_lite/api/predictor.h"

#include <algorithm>
#include <utility>

#include "paddle_lite/batching/input_batcher.h"
#include "paddle_lite/inference/batch_runner.h"
#include "paddle_lite/inference/result_memory.h"
#include "paddle_lite/inference/row_cost.h"
#include "paddle_lite/inference/row_encoder.h"
#include "paddle_lite/inference/unknown_users.h"
#include "paddle_lite/model/model_state.h"
#include "paddle_lite/tasks/answers/output_field.h"
#include "paddle_lite/tasks/answers/prediction_writer.h"
#include "paddle_lite/tasks/tag/tagged_output.h"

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

bool Output::IsTruncated(int64_t sample) const {
  return std::ranges::binary_search(truncated, sample);
}

class Predictor::Runner {
 public:
  Runner(const Model& model, const PredictorOptions& options)
      : context_(model.shared_state(), options.threads, options.seed),
        layout_(std::make_shared<const Layout>(
            Layout{model, ChooseOutputs(model.state().graph, options.layers, options.k)})),
        fields_(layout_->fields),
        batch_runner_(context_.network(), GoalOf(fields_), context_.threads()),
        batcher_(model.state().graph, batch_runner_.plan(), /*finite_only=*/false,
                 model.state().options.on_notice),
        tagger_(Tagger::Make(model.state().graph, fields_, batch_runner_)),
        row_encoder_(model.state().graph, batch_runner_, tagger_ ? 1 : 0),
        truncates_(options.truncate.value_or(model.state().options.truncate)),
        names_(fields_.size()),
        values_(std::make_shared<Values>(layout_)) {
    batcher_.tally().windowed = batch_runner_.WindowedEncoders(truncates_);
    added_columns_.AddTruncatedFlag(fields_, /*is_in_csv=*/false);
    if (options.zeroes_unknown_users)
      unknown_users_.emplace(model.state().graph, batch_runner_.plan());
    for (size_t i = 0; i < fields_.size(); ++i) {
      const Node& node = *fields_[i].node;
      outputs_.push_back({.layer = node.name(),
                          .shape = node.type().shape,
                          .name = fields_[i].name,
                          .is_sequence = node.type().sequence,
                          .levels = fields_[i].levels,
                          .is_tagged = tagger_ != nullptr,
                          .owner = layout_});
      if (fields_[i].label_count > 0)
        names_[i] = model.state().NamesOf(*fields_[i].target, node.type().last_axis());
      (node.type().sequence ? json_bytes_of_step_ : json_bytes_of_row_) +=
          JsonBytesOfStep(fields_[i], names_[i]);
    }
  }

  void Predict(const Inputs& inputs) {
    ClearOutputs();
    if (tagger_) return Tag(batcher_.FirstFields(inputs, 1));
    batcher_.Fill(inputs, batch_);
    RunBatch();
  }

  void PredictRows(std::span<const EncodedRow> rows) {
    ClearOutputs();
    if (tagger_) return Tag(row_encoder_.TextsOf(rows));
    row_encoder_.Join(rows, batch_);
    RunBatch();
  }

  EncodedRow Encode(std::string_view json, std::optional<bool> truncate) const {
    EncodedRow row = row_encoder_.Encode(json, truncate.value_or(truncates_));
    for (const OutputField& field : fields_) {
      const ArgumentType& type = field.node->type();
      row.values += type.width() * (type.sequence ? row.tokens : 1);
    }
    row.json_bytes = json_bytes_of_row_ + row.tokens * json_bytes_of_step_;
    return row;
  }

  void ReadAhead(EncodedRow& row, int64_t tokens) { row_encoder_.ReadAhead(row, tokens); }

  std::string JsonOf(int64_t sample) const {
    Require(sample >= 0 && sample < outputs_[0].samples,
            "there is no sample {}: the last prediction had {}", sample, outputs_[0].samples);
    return '{' +
           (tagger_ ? tagger_->JsonMembers(sample)
                    : JsonMembersOf(fields_, values_->columns, sample)) +
           added_columns_.JsonFlag(outputs_[0].truncated, sample) + '}';
  }

  const std::vector<InputColumn>& columns() const { return row_encoder_.columns(); }
  bool cuts_texts() const { return !tagger_ && batch_runner_.cuts_texts(); }
  const std::vector<Output>& outputs() const { return outputs_; }
  std::span<const UnseenValues> unseen() const { return batcher_.unseen(); }

 private:
  // What the outputs' names and shapes point to.
  struct Layout {
    Model model;
    std::vector<OutputField> fields;
  };

  // What the outputs of one prediction point to. It has a column and labels for each field.
  struct Values {
    explicit Values(std::shared_ptr<const Layout> shared)
        : layout(std::move(shared)), columns(layout->fields.size()), labels(columns.size()) {}

    std::shared_ptr<const Layout> layout;
    std::vector<Column> columns;
    std::vector<std::vector<Label>> labels;
    TaggedOutput tagged;
    std::vector<int64_t> truncated;
  };

  void ClearOutputs() {
    for (Output& output : outputs_) {
      output = {.layer = output.layer,
                .shape = output.shape,
                .name = output.name,
                .is_sequence = output.is_sequence,
                .levels = output.levels,
                .is_tagged = output.is_tagged,
                .owner = layout_};
    }
    ReuseOrReplace(values_, layout_);
    // The runner gets its buffers back, so that one set of them serves every prediction.
    std::ranges::swap_ranges(std::exchange(lent_columns_, {}), values_->columns);
  }

  void Tag(const std::vector<std::string>& texts) {
    values_->tagged.Assign(tagger_->Tag(texts), names_[0], outputs_[0]);
    outputs_[0].owner = values_;
  }

  void RunBatch() {
    if (batch_.samples == 0) return;
    lent_columns_ = batch_runner_.Run(batch_, step_++);
    std::ranges::swap_ranges(lent_columns_, values_->columns);
    batch_runner_.FindTruncated(batch_, values_->truncated);
    if (unknown_users_) unknown_users_->Zero(batch_, values_->columns[0].floats);
    for (size_t i = 0; i < fields_.size(); ++i)
      Collect(fields_[i], names_[i], values_->columns[i], values_->labels[i], outputs_[i]);
  }

  void Collect(const OutputField& field, std::span<const std::string> names, Column& column,
               std::vector<Label>& labels, Output& output) {
    field.RestoreUnits(batch_, column);
    labels.clear();
    const std::span<const float> floats = column.floats;
    for (size_t at = 0; !names.empty() && at < floats.size(); at += names.size()) {
      field.Rank(floats.subspan(at, names.size()), ranking_);
      for (size_t rank = 0; rank < ranking_.ids.size(); ++rank) {
        const int32_t id = ranking_.ids[rank];
        labels.push_back({names[id], id, ranking_.probabilities[rank]});
      }
    }
    output.samples = batch_.samples;
    output.floats = floats;
    output.doubles = column.doubles;
    output.ids = column.ids;
    output.offsets = column.offsets;
    output.labels = labels;
    output.truncated = values_->truncated;
    output.owner = values_;
  }

  ExecutionContext context_;
  std::shared_ptr<const Layout> layout_;
  const std::vector<OutputField>& fields_;
  BatchRunner batch_runner_;
  InputBatcher batcher_;
  std::unique_ptr<Tagger> tagger_;  // Null unless the model tags words.
  std::optional<UnknownUsers> unknown_users_;
  RowEncoder row_encoder_;
  bool truncates_;
  KeptColumns added_columns_;        // It has only the flag of a truncated text.
  int64_t json_bytes_of_row_ = 128;  // It starts with room for the members' names.
  int64_t json_bytes_of_step_ = 0;
  Batch batch_;
  std::span<Column> lent_columns_;  // The runner's columns, whose buffers `values_` has.
  int64_t step_ = 0;
  Ranking ranking_;
  std::vector<std::span<const std::string>> names_;  // Each field's classes, if it has any.
  std::shared_ptr<Values> values_;
  std::vector<Output> outputs_;
};

Predictor::Predictor(const Model& model, const PredictorOptions& options)
    : runner_("Predictor", std::make_unique<Runner>(model, options)) {}

Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;
Predictor::~Predictor() = default;

Output Predictor::Predict(const Inputs& inputs) {
  runner_->Predict(inputs);
  return outputs()[0];
}

std::span<float> Predictor::PredictInto(const Inputs& inputs, std::span<float> buffer) {
  const Output first = Predict(inputs);
  Require(first.ids.empty(), "expected an output of floats, but \"{}\" gives ids", first.layer);
  Require(first.floats.size() <= buffer.size(), "expected room for the {} floats of \"{}\", got {}",
          first.floats.size(), first.layer, buffer.size());
  std::ranges::copy(first.floats, buffer.begin());
  return buffer.first(first.floats.size());
}

EncodedRow Predictor::Encode(std::string_view json, std::optional<bool> truncate) const {
  return runner_->Encode(json, truncate);
}

void Predictor::ReadAhead(EncodedRow& row, int64_t tokens) { runner_->ReadAhead(row, tokens); }

Output Predictor::PredictRows(std::span<const EncodedRow> rows) {
  runner_->PredictRows(rows);
  return outputs()[0];
}

const std::vector<InputColumn>& Predictor::columns() const { return runner_->columns(); }
bool Predictor::cuts_texts() const { return runner_->cuts_texts(); }
std::string Predictor::JsonOf(int64_t sample) const { return runner_->JsonOf(sample); }
const std::vector<Output>& Predictor::outputs() const { return runner_->outputs(); }
std::span<const UnseenValues> Predictor::unseen() const { return runner_->unseen(); }

Output Predictor::output(std::string_view layer) const {
  const std::span<const Output> all = outputs();
  if (const auto found = std::ranges::find(all, layer, &Output::layer); found != all.end())
    return *found;
  std::vector<std::string> names;
  for (const Output& each : all) names.emplace_back(each.layer);
  Fail("the predictor gives no layer \"{}\"{}", layer, Suggest(layer, names));
}

}  // namespace paddle_lite
