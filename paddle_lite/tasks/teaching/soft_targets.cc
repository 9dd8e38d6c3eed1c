#include "paddle_lite/tasks/teaching/soft_targets.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "paddle_lite/tasks/classify/temperature.h"

namespace paddle_lite {

SoftTargets::SoftTargets(const Graph& student, std::shared_ptr<const TeacherAnswers> answers)
    : loss_(student.losses()[0]),
      options_(student.node(loss_).config->softmax_cross_entropy()),
      target_index_(student.node(loss_).target()),
      target_(student.node(target_index_)),
      classes_(target_.type().ids ? target_.type().ids->count : target_.type().width()),
      answers_(std::move(answers)) {
  // Of classes that differ only by case, the one that is spelled as the teacher's counts.
  std::map<std::string, int32_t> by_name;
  std::map<std::string, int32_t> by_key;
  for (int32_t id = 0; id < classes_; ++id) {
    by_name.emplace(target_.encoder->NameOf(id), id);
    by_key.emplace(NameKey(target_.encoder->NameOf(id)), id);
  }
  for (const std::string& name : answers_->class_names) {
    const auto found = by_key.find(NameKey(name));
    own_ids_.push_back(by_name.contains(name)  ? by_name.at(name)
                       : found != by_key.end() ? found->second
                                               : kUnknownClass);
  }
}

void SoftTargets::Soften(const Graph& student) {
  constexpr float kSoftening = 1.4F;
  if (HasTemperature(student)) temperature_ = kSoftening;
}

void SoftTargets::Spread(Likely likely, float temperature, std::span<float> row) const {
  std::ranges::fill(row, 0.0F);
  float total = 0;
  for (const auto& [id, probability] : likely) {
    if (own_ids_[id] == kUnknownClass) continue;
    const float share = target_.type().ids ? std::pow(probability, 1 / temperature) : probability;
    row[own_ids_[id]] += share;
    total += share;
  }
  if (!target_.type().ids) return;
  for (float& share : row) share /= total;
}

void SoftTargets::Fill(const Batch& batch, std::vector<float>& probabilities,
                       float temperature) const {
  const Column& labels = batch.columns[target_.column];
  probabilities = labels.floats;
  probabilities.resize(probabilities.size() + labels.ids.size() * classes_);
  for (int64_t row = 0; row < std::ssize(labels.ids); ++row) {
    if (labels.ids[row] >= 0) probabilities[row * classes_ + labels.ids[row]] = 1;
  }
  for (int64_t sample = 0; sample < batch.samples; ++sample) {
    const std::string& key = batch.kept[sample].back();
    if (key.empty()) continue;
    Likely rest = answers_->likely.at(std::stoull(key));
    const bool is_sequence = target_.type().sequence;
    const int64_t end = is_sequence ? labels.offsets[sample + 1] : sample + 1;
    for (int64_t row = is_sequence ? labels.offsets[sample] : sample; row < end; ++row) {
      if (is_sequence && labels.ids[row] == kIgnoredId) continue;
      const Likely likely = rest.first(answers_->likely_count);
      rest = rest.subspan(likely.size());
      // The tags differ after a word that has no token of its own, or under another tag scheme.
      if (target_.type().ids && own_ids_[likely[0].id] != labels.ids[row]) continue;
      Spread(likely, temperature, std::span(probabilities).subspan(row * classes_, classes_));
    }
  }
}

bool SoftTargets::Supply(const Batch& batch, Executor& executor, Backend& backend) {
  Fill(batch, values_, temperature_);
  if (!target_.type().ids) {
    backend.Upload(values_, executor.Value(target_index_).value);
    return false;
  }
  const std::vector<int32_t>& labels = batch.columns[target_.column].ids;
  const int64_t rows = std::ssize(labels);
  for (int64_t row = 0; row < rows; ++row) {
    if (labels[row] == kIgnoredId) continue;
    const auto own = std::span(values_).subspan(row * classes_, classes_);
    own[labels[row]] -= 1;
    const float weight = options_.class_weights().empty() ? 1 : options_.class_weights(labels[row]);
    for (float& value : own) value *= -weight * (1 - options_.label_smoothing());
  }
  const bool grows = !scratch_.matrix || rows > scratch_.matrix.rows();
  if (grows) {
    corrections_ = backend.NewMatrix(rows + rows / 2 + 1, classes_);
    scratch_ = backend.NewMatrix(corrections_.matrix.rows(), 1);
  }
  backend.Upload(values_, corrections_.matrix.Rows(0, rows));
  executor.SetLabelCorrections(loss_,
                               {corrections_.matrix.Rows(0, rows), scratch_.matrix.Rows(0, rows)});
  return grows;
}

}  // namespace paddle_lite
