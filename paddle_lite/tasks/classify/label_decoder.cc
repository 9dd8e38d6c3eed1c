#include "paddle_lite/tasks/classify/label_decoder.h"

#include <algorithm>
#include <cmath>

#include "paddle_lite/inference/top_positions.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/classify/decision.h"

namespace paddle_lite {

LabelDecoder::LabelDecoder(const DecoderRequest& request, const Node& target, Link link)
    : OutputDecoder(request.model.graph, request.output, target.name()),
      link_(link),
      k_(std::min<int64_t>(request.options.k, node().type().last_axis())),
      labels_of_step_(node().type().width() / node().type().last_axis() * k_),
      threshold_(DecisionThresholdOf(request.model.graph, target)) {
  if (k_ > 0) class_names_ = request.model.NamesOf(*target.encoder, node().type().last_axis());
}

LabelDecoder::LabelDecoder(const Graph& graph, int output, std::string_view name, int k,
                           std::span<const std::string> class_names)
    : OutputDecoder(graph, output, name),
      link_(Link::kSoftmax),
      k_(std::min<int64_t>(k, std::ssize(class_names))),
      labels_of_step_(k_),
      class_names_(class_names) {}

void LabelDecoder::Decode(RowPredictor& /*predictor*/, const Batch& /*inputs*/,
                          DecodedValues& values, Output& /*output*/) {
  values.labels.clear();
  const std::span<const float> scores = values.column.floats;
  for (size_t at = 0; k_ > 0 && at < scores.size(); at += class_names_.size())
    Rank(scores.subspan(at, class_names_.size()), values.labels);
}

void LabelDecoder::Rank(std::span<const float> scores, std::vector<Label>& labels) {
  FindTopPositions(scores, k_, top_);
  const float largest = scores[top_.at(0)];
  if (threshold_ && scores.size() == 2) {
    const double second = link_ == Link::kSoftmax ? ProbabilityOfSecond(scores) : scores[1];
    top_.front() = second > *threshold_ ? 1 : 0;
    if (k_ == 2) top_.back() = 1 - top_.front();
  }
  double total = 0;
  for (size_t i = 0; link_ == Link::kSoftmax && i < scores.size(); ++i)
    total += std::exp(scores[i] - largest);
  for (const int32_t id : top_) {
    double probability = scores[id];
    if (link_ == Link::kSoftmax) probability = std::exp(scores[id] - largest) / total;
    if (link_ == Link::kSigmoid) probability = Logistic(probability);
    labels.push_back({class_names_[id], id, static_cast<float>(probability)});
  }
}

void LabelDecoder::AppendJsonStep(const Output& output, int64_t step, std::string& text) const {
  int64_t at = step * labels_of_step_;
  const auto append_label = [&] {
    const Label& label = output.labels[at++];
    text += fmt::format(R"({{"label":{},"probability":{}}})", JsonString(label.name),
                        JsonNumber(label.probability));
  };
  AppendJsonLists(output.shape.first(std::max<size_t>(output.shape.size(), 1) - 1), text,
                  [&] { AppendJsonLists({&k_, 1}, text, append_label); });
}

int64_t LabelDecoder::JsonBytesOfStep() const {
  constexpr int64_t kBytesOfLabel = 96;  // Besides its name. A tagger's has a word and its place.
  if (class_names_.empty()) return 0;
  const auto longest = std::ranges::max_element(class_names_, {}, &std::string::size);
  return labels_of_step_ * (kBytesOfLabel + std::ssize(*longest));
}

std::vector<std::string> LabelDecoder::CsvColumns() const {
  std::vector<std::string> names;
  for (int64_t rank = 1; rank <= k_; ++rank) {
    const std::string label = rank == 1 ? std::string(name()) : fmt::format("{}_{}", name(), rank);
    names.insert(names.end(), {label, label + "_probability"});
  }
  return names;
}

void LabelDecoder::AppendCsv(const Output& output, int64_t sample, int /*row*/,
                             std::string& text) const {
  for (const Label& label : output.LabelsOf(sample).first(k_))
    text += fmt::format("{},{},", CsvField(label.name), label.probability);
}

}  // namespace paddle_lite
