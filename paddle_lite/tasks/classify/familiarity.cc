#include "paddle_lite/tasks/classify/familiarity.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>

#include "paddle_lite/tasks/classify/decision.h"

namespace paddle_lite {
namespace {

constexpr const char* kNoveltiesFinding = "novelties";

// `columns` has one for each of the FeatureNodes. It gives a row of features for each sample.
std::vector<float> JoinFeatures(std::span<const Column> columns, int64_t samples) {
  std::vector<float> features;
  for (int64_t sample = 0; sample < samples; ++sample) {
    for (const Column& column : columns.first(columns.size() - 1)) {
      const int64_t width = std::ssize(column.floats) / samples;
      const auto first = column.floats.begin() + sample * width;
      features.insert(features.end(), first, first + width);
    }
  }
  return features;
}

std::vector<Column> FetchFeatures(const Graph& graph, const Executor& executor) {
  std::vector<Column> columns;
  for (const int node : FeatureNodes(graph)) executor.Fetch(node, columns.emplace_back());
  return columns;
}

// Distance alone misses new classes that lie among the known ones, and doubt alone misses rows that
// lie far outside, of which a network is often sure. A sample that is not finite gets infinity.
std::vector<float> NoveltiesOf(std::span<const float> centers, std::span<const Column> columns,
                               int64_t samples) {
  constexpr double kLeastDoubt = 0.2;
  const std::vector<float> features = JoinFeatures(columns, samples);
  const int64_t width = std::ssize(features) / samples;
  const int64_t classes = std::ssize(columns.back().floats) / samples;
  Require(std::ssize(centers) % width == 0,
          "the model's class centers do not fit the {} values that its last layer reads", width);
  std::vector<float> novelties(samples);
  for (int64_t sample = 0; sample < samples; ++sample) {
    const auto own = std::span(features).subspan(sample * width, width);
    float nearest = INFINITY;
    for (auto center = centers.begin(); center != centers.end(); center += width) {
      nearest = std::min(nearest,
                         std::transform_reduce(own.begin(), own.end(), center, 0.0F, std::plus(),
                                               [](float a, float b) { return (a - b) * (a - b); }));
    }
    const auto logits = std::span(columns.back().floats).subspan(sample * classes, classes);
    const double doubt = -std::expm1(std::ranges::max(logits) - LogSumExp(logits));
    const auto novelty = static_cast<float>(std::sqrt(nearest) * (kLeastDoubt + doubt));
    novelties[sample] = std::isnan(novelty) ? INFINITY : novelty;
  }
  return novelties;
}

// A class that is not among the samples gets none.
std::vector<float> FindCenters(const Calibration& calibration) {
  constexpr int64_t kLeastSamples = 2000;
  constexpr int64_t kSamplesOfClass = 30;
  const Graph& graph = calibration.model.graph;
  const Node& target = graph.node(graph.node(graph.losses()[0]).target());
  const int64_t classes = target.type().ids->count;
  int64_t width = -classes;  // The logits are no features.
  for (const int node : FeatureNodes(graph)) width += graph.node(node).type().width();
  std::vector<double> sums(classes * width);
  std::vector<double> counts(classes);
  calibration.run_on_training(std::max(kLeastSamples, kSamplesOfClass * classes),
                              [&](const Executor& executor, const Batch& batch) {
                                const std::vector<float> features =
                                    JoinFeatures(FetchFeatures(graph, executor), batch.samples);
                                for (int64_t sample = 0; sample < batch.samples; ++sample) {
                                  const int64_t label = batch.columns[target.column].ids[sample];
                                  ++counts[label];
                                  for (int64_t i = 0; i < width; ++i)
                                    sums[label * width + i] += features[sample * width + i];
                                }
                              });
  calibration.ranks.Sum(sums);
  calibration.ranks.Sum(counts);
  std::vector<float> centers;
  for (int64_t at = 0; at < classes * width; ++at) {
    if (counts[at / width] > 0)
      centers.push_back(static_cast<float>(sums[at] / counts[at / width]));
  }
  return centers;
}

std::vector<double> MeasureHeldOut(const Calibration& calibration, std::span<const float> centers) {
  std::vector<double> novelties;
  calibration.run_on_validation([&](const Executor& executor, const Batch& batch) {
    const std::vector<Column> columns = FetchFeatures(calibration.model.graph, executor);
    std::ranges::copy_if(NoveltiesOf(centers, columns, batch.samples),
                         std::back_inserter(novelties),
                         [](float novelty) { return std::isfinite(novelty); });
  });
  return calibration.ranks.Concatenate(std::move(novelties));
}

class RejectingDecoder : public LabelDecoder {
 public:
  RejectingDecoder(const DecoderRequest& request, const Node& target, Link link)
      : LabelDecoder(request, target, link),
        familiarity_(request.model.graph.familiarity()),
        features_(FeatureNodes(request.model.graph)),
        limit_(RejectionLimit(familiarity_, request.options.reject)) {}

  std::span<const int> other_nodes() const override { return features_; }

  void Prepare(FilePass& pass) override {
    Require(std::ranges::count(pass.kept->fields().columns, kMember, &ColumnRef::name) == 0,
            "with reject, the output has its own \"{}\", so that column cannot be kept", kMember);
  }

  void Decode(RowPredictor& predictor, const Batch& inputs, DecodedValues& values,
              Output& output) override {
    LabelDecoder::Decode(predictor, inputs, values, output);
    novelties_ = NoveltiesOf(familiarity_.centers, predictor.outputs().last(features_.size()),
                             inputs.samples);
  }

  void AppendJson(const Output& output, int64_t sample, std::string_view key,
                  std::string& text) const override {
    LabelDecoder::AppendJson(output, sample, key, text);
    text += fmt::format(R"(,"{}":{})", kMember, novelties_[sample] > limit_);
  }

  std::vector<std::string> CsvColumns() const override {
    std::vector<std::string> names = LabelDecoder::CsvColumns();
    names.emplace_back(kMember);
    return names;
  }

  void AppendCsv(const Output& output, int64_t sample, int row, std::string& text) const override {
    LabelDecoder::AppendCsv(output, sample, row, text);
    text += fmt::format("{},", novelties_[sample] > limit_);
  }

 private:
  static constexpr std::string_view kMember = "rejected";

  const Familiarity& familiarity_;
  std::vector<int> features_;
  float limit_;
  std::vector<float> novelties_;  // Of the last batch.
};

}  // namespace

std::vector<int> FeatureNodes(const Graph& graph) {
  constexpr int64_t kMaxValuesOfCenters = 1 << 22;
  const Node& loss = graph.node(graph.losses().at(0));
  const Node& target = graph.node(loss.target());
  if (loss.spec.loss != LossKind::kClasses || loss.spec.scores != BufferId::kAbsent ||
      !HasOneClass(target) || !target.config->data().has_label())
    return {};
  const Node* head = &graph.node(loss.inputs[0]);
  while (!head->inputs.empty() && head->layer->PassesThrough(/*training=*/false))
    head = &graph.node(head->inputs[0]);
  // The logits themselves stand in where the last layer reads ids or steps.
  std::vector<int> nodes = head->inputs;
  if (nodes.empty() || std::ranges::any_of(nodes, [&](int node) {
        return graph.node(node).type().ids || graph.node(node).type().sequence;
      }))
    nodes = {loss.inputs[0]};
  int64_t values = 0;
  for (const int node : nodes) values += graph.node(node).type().width() * target.type().ids->count;
  nodes.push_back(loss.inputs[0]);
  return values <= kMaxValuesOfCenters ? nodes : std::vector<int>();
}

void LearnFamiliarity(const Calibration& calibration) {
  if (FeatureNodes(calibration.model.graph).empty() ||
      (!calibration.run_on_validation && !calibration.findings.contains(kNoveltiesFinding)))
    return;
  Familiarity familiarity{FindCenters(calibration)};
  std::vector<double>& novelties = calibration.findings[kNoveltiesFinding];
  if (calibration.run_on_validation) novelties = MeasureHeldOut(calibration, familiarity.centers);
  std::ranges::sort(novelties);
  // Evenly spaced ones say as much as all of very many.
  constexpr size_t kMostKept = 2000;
  const size_t kept = std::min(novelties.size(), kMostKept);
  for (size_t i = 0; i < kept; ++i)
    familiarity.novelties.push_back(
        static_cast<float>(novelties[(2 * i + 1) * novelties.size() / (2 * kept)]));
  if (!familiarity.novelties.empty())
    calibration.model.graph.set_familiarity(std::move(familiarity));
}

std::vector<float> NoveltiesOfBatch(const Graph& graph, const Executor& executor, int64_t samples) {
  return NoveltiesOf(graph.familiarity().centers, FetchFeatures(graph, executor), samples);
}

// A new sample is as likely to fall into each of the n + 1 gaps between n held-out ones.
float RejectionLimit(const Familiarity& familiarity, double share) {
  const int64_t count = std::ssize(familiarity.novelties);
  const int64_t beyond = std::llround(share * static_cast<double>(count + 1));
  return familiarity.novelties[count - std::clamp<int64_t>(beyond, 1, count)];
}

std::unique_ptr<OutputDecoder> MakeRejectingDecoder(const DecoderRequest& request,
                                                    const Node& target, LabelDecoder::Link link) {
  const Graph& graph = request.model.graph;
  if (FeatureNodes(graph).empty()) return nullptr;
  const auto held_out = static_cast<double>(graph.familiarity().novelties.size());
  Require(held_out > 0,
          "reject needs a classifier that was calibrated on held-out rows, and this one was not; "
          "that takes a validation_share of enough distinct rows and, with test data, `calibrate: "
          "ALWAYS`");
  Require(request.options.k > 0,
          "tensors cannot say which rows are rejected; write .csv or .jsonl");
  if (request.options.reject * (held_out + 1) < 0.5) {
    NoticeOf(request.model.options)(fmt::format(
        "the model was calibrated on {} rows, so it rejects about {:.3f} of familiar ones at least",
        held_out, 1 / (held_out + 1)));
  }
  return std::make_unique<RejectingDecoder>(request, target, link);
}

}  // namespace paddle_lite
