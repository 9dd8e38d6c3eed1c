#include "paddle_lite/inference/window_averager.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "paddle_lite/inference/batch_runner.h"
#include "paddle_lite/pretrained/published_model.h"

namespace paddle_lite {
namespace {

bool LimitsItsTexts(const Node& node) {
  return node.encoder != nullptr && node.encoder->traits().max_length > 0;
}

// The node and all that it is computed from.
std::vector<int> NodesBehind(const Graph& graph, int target) {
  std::vector<bool> is_needed(graph.nodes().size(), false);
  is_needed[target] = true;
  std::vector<int> behind;
  for (int index = target; index >= 0; --index) {
    if (!is_needed[index]) continue;
    behind.push_back(index);
    for (const int input : graph.node(index).inputs) is_needed[input] = true;
  }
  return behind;
}

// For each node, whether it gives scores or estimates of a target.
std::vector<bool> MarkHeadNodes(const Graph& graph) {
  std::vector<bool> is_head(graph.nodes().size(), false);
  std::vector<bool> is_weight_of_loss(graph.parameters().size(), false);
  for (const int index : graph.losses()) {
    const Node& loss = graph.node(index);
    is_head[index] = true;
    if (ComparesWithTarget(*loss.config)) is_head[loss.inputs[0]] = true;
    for (const int parameter : loss.parameters) is_weight_of_loss[parameter] = true;
  }
  const auto& sources = graph.config().proto().model().source();
  for (size_t index = 0; index < is_head.size(); ++index) {
    const Node& node = graph.nodes()[index];
    const bool shares_with_loss =
        !node.traits.is_embedding &&
        std::ranges::any_of(node.parameters, [&](int each) { return is_weight_of_loss[each]; });
    const bool is_published = std::ranges::any_of(sources, [&](const PublishedSource& source) {
      return node.name() == source.layer_prefix() + kLogitsLayer;
    });
    if (shares_with_loss || is_published) is_head[index] = true;
  }
  return is_head;
}

bool GivesUnitVectors(const Graph& graph, int index) {
  while (graph.node(index).layer->PassesThrough(/*training=*/false))
    index = graph.node(index).inputs[0];
  return graph.node(index).traits.gives_unit_vectors;
}

std::optional<TextEmbedding> AsTextEmbedding(const Graph& graph, int target,
                                             const std::vector<int>& behind,
                                             const std::vector<bool>& is_head) {
  const Node& node = graph.node(target);
  const auto text =
      std::ranges::find_if(behind, [&](int index) { return LimitsItsTexts(graph.node(index)); });
  if (text == behind.end() || node.type().sequence || node.type().ids || node.type().width() == 1)
    return std::nullopt;
  TextEmbedding embedding{
      .averaged = target, .is_unit = GivesUnitVectors(graph, target), .text = *text, .inputs = {}};
  for (const int index : behind) {
    const Node& each = graph.node(index);
    if (is_head[index]) return std::nullopt;
    if (!each.is_data()) continue;
    if (index != *text &&
        each.config->data().subwords().token_types_of() != graph.node(*text).name())
      return std::nullopt;
    embedding.inputs.push_back(index);
  }
  // A search has to compare the very embeddings that the model gives.
  if (embedding.is_unit && target == FindPublishedLayer(graph, kSearchLayer))
    embedding.averaged = node.inputs[0];
  return embedding;
}

void ScaleToUnitLength(std::span<float> vector) {
  double squares = 0;
  for (const double value : vector) squares += value * value;
  if (squares == 0) return;
  for (float& value : vector) value = static_cast<float>(value / std::sqrt(squares));
}

}  // namespace

TextOutputs FindTextOutputs(const Graph& graph, std::span<const int> targets) {
  TextOutputs outputs;
  if (std::ranges::none_of(graph.nodes(), LimitsItsTexts)) return outputs;
  const std::vector<bool> is_head = MarkHeadNodes(graph);
  for (size_t output = 0; output < targets.size(); ++output) {
    const std::vector<int> behind = NodesBehind(graph, targets[output]);
    if (auto embedding = AsTextEmbedding(graph, targets[output], behind, is_head)) {
      embedding->output = output;
      outputs.embeddings.push_back(*std::move(embedding));
      continue;
    }
    for (const int index : behind) {
      if (LimitsItsTexts(graph.node(index)))
        outputs.cut_columns.push_back(graph.node(index).column);
    }
  }
  return outputs;
}

WindowAverager::WindowAverager(const Network& network, int threads, TextEmbedding embedding,
                               size_t number)
    : network_(network),
      threads_(threads),
      embedding_(std::move(embedding)),
      number_(number),
      width_(network.graph.node(embedding_.averaged).type().width()) {}

WindowAverager::WindowAverager(WindowAverager&&) noexcept = default;
WindowAverager::~WindowAverager() = default;

bool WindowAverager::Reads(const LongText& text) const {
  return !text.rest.empty() && text.column == network_.graph.node(embedding_.text).column;
}

void WindowAverager::ReadAhead(const Batch& batch, int64_t tokens, LongText& text) {
  if (!Reads(text)) return;
  pending_.clear();  // An error may have left some.
  if (text.sums.size() <= number_) text.sums.resize(number_ + 1);
  text.sums[number_].resize(width_);
  AddWindows(batch, text, tokens, text.sums[number_]);
  RunWindows();
}

void WindowAverager::Finish(const Batch& batch, const Column& first_windows, Column& output) {
  const auto row_of = [&](const LongText& text) {
    return std::span(output.floats).subspan(text.sample * width_, width_);
  };
  pending_.clear();
  for (const LongText& text : batch.long_texts) {
    if (!Reads(text)) continue;
    const std::span<float> sum = row_of(text);
    const auto weight = static_cast<float>(text.RoomIn(WindowLength(batch, text)));
    for (int64_t i = 0; i < width_; ++i) {
      sum[i] = weight * first_windows.floats[text.sample * width_ + i] +
               (text.read > 0 ? text.sums[number_][i] : 0);
    }
    AddWindows(batch, text, std::ssize(text.rest) - text.read, sum);
  }
  RunWindows();
  for (const LongText& text : batch.long_texts) {
    if (!Reads(text)) continue;
    const auto tokens =
        static_cast<float>(text.RoomIn(WindowLength(batch, text)) + std::ssize(text.rest));
    for (float& value : row_of(text)) value /= tokens;
    if (embedding_.is_unit) ScaleToUnitLength(row_of(text));
  }
}

// Each window is the first one with other tokens of the text in its middle.
void WindowAverager::AddWindows(const Batch& batch, const LongText& text, int64_t tokens,
                                std::span<float> sum) {
  const int64_t length = WindowLength(batch, text);
  batch_.columns.resize(batch.columns.size());
  if (!runner_)
    runner_ = std::make_unique<BatchRunner>(network_, Goal{{embedding_.averaged}}, threads_);
  for (auto left = std::span(text.rest).subspan(text.read, tokens); !left.empty();) {
    const auto own = left.first(std::min(text.RoomIn(length), std::ssize(left)));
    left = left.subspan(own.size());
    if (pending_.empty()) load_ = runner_->NewLoad();
    for (const int input : embedding_.inputs) {
      const int column = network_.graph.node(input).column;
      const Column& from = batch.columns[column];
      const auto first = std::span(from.ids).subspan(from.offsets[text.sample], length);
      Column& to = batch_.columns[column];
      if (pending_.empty()) to.Clear(/*sequence=*/true);
      to.ids.insert(to.ids.end(), first.begin(), first.begin() + text.opening);
      if (input == embedding_.text) {
        to.ids.insert(to.ids.end(), own.begin(), own.end());
      } else {
        to.ids.insert(to.ids.end(), own.size(), first[text.opening]);
      }
      to.ids.insert(to.ids.end(), first.end() - text.closing, first.end());
      to.EndSequence(text.opening + std::ssize(own) + text.closing);
    }
    pending_.push_back({sum, static_cast<float>(own.size())});
    load_.Add(text.opening + std::ssize(own) + text.closing);
    if (load_.is_full()) RunWindows();
  }
}

void WindowAverager::RunWindows() {
  if (pending_.empty()) return;
  batch_.samples = std::ssize(pending_);
  auto next = runner_->Run(batch_, /*step=*/0)[0].floats.cbegin();
  for (const Window& window : pending_) {
    for (float& value : window.sum) value += window.weight * *next++;
  }
  pending_.clear();
}

}  // namespace paddle_lite
