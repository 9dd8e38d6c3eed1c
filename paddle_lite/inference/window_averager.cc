#include "paddle_lite/inference/window_averager.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "paddle_lite/inference/batch_runner.h"

namespace paddle_lite {
namespace {

void ScaleToUnitLength(std::span<float> vector) {
  double squares = 0;
  for (const double value : vector) squares += value * value;
  if (squares == 0) return;
  for (float& value : vector) value = static_cast<float>(value / std::sqrt(squares));
}

}  // namespace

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
