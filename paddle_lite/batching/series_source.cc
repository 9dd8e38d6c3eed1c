#include "paddle_lite/batching/series_source.h"

#include <algorithm>

#include "paddle_lite/batching/encoding_notices.h"
#include "paddle_lite/batching/sample_reader.h"

namespace paddle_lite {
namespace {

class SeriesSource : public BatchSource {
 public:
  explicit SeriesSource(const DataRequest& request)
      : name_(NameOfPart(request)),
        builder_(request.graph, request.plan),
        rows_(request.files, EncodersToRead(),
              // The other parts would repeat the notices about the same files.
              request.split.taken == Part::kTrain ? request.files.notice : nullptr) {
    if (request.is_test_data) AllowUnknownClasses(request.graph, request.plan, builder_.tally());
    // This finds faults before training starts.
    rows_.Next();
    for (int32_t window = 0; window < rows_.series()->count(); ++window) {
      if (!request.split.Takes(window)) continue;
      windows_.push_back(window);
      builder_.Clear(whole_);
      Append(window, whole_);
    }
    request.files.stamps.RequireUnchanged();
    RequireSamples(name_, std::ssize(windows_), request.split);
    for (const std::string& notice : DescribeTally(builder_.tally(), name_, std::ssize(windows_))) {
      if (request.files.notice) request.files.notice(notice);
    }
  }

  int64_t samples() const override { return std::ssize(windows_); }
  const std::string& name() const override { return name_; }

  void StartPass(std::optional<uint64_t> shuffle_key) override {
    OrderSamples(samples(), shuffle_key, order_);
    next_ = 0;
  }

  bool Next(int batch_size, Batch& batch) override {
    return NextDealt(batch_size, Deal::All(), batch) > 0;
  }

  int64_t NextDealt(int count, const Deal& deal, Batch& batch) override {
    const int64_t taken = std::min<int64_t>(count, samples() - next_);
    if (taken == 0) return 0;
    // A rank's place among the steps of sequences depends on the other ranks' samples too.
    const bool needs_all =
        deal.makes_shards && std::ranges::any_of(builder_.layers(), [](const Node* node) {
          return node->type().sequence;
        });
    if (needs_all) {
      Fill({0, taken}, whole_);
      deal.Take(whole_, batch);
    } else {
      Fill(deal.Own(taken), batch);
      deal.Mark(taken, batch);
    }
    next_ += taken;
    return taken;
  }

 private:
  std::vector<const Encoder*> EncodersToRead() const {
    std::vector<const Encoder*> encoders(builder_.layers().size());
    std::ranges::transform(builder_.layers(), encoders.begin(), &Node::encoder);
    return encoders;
  }

  void Append(int32_t window, Batch& batch) {
    rows_.GoToWindow(window);
    rows_.ForEachEncoder([&](size_t i, const Fields& fields) {
      builder_.Add(*builder_.layers()[i], fields, batch.samples, batch);
    });
    ++batch.samples;
  }

  // `range` counts from the next sample.
  void Fill(Range range, Batch& batch) {
    builder_.Clear(batch);
    for (int64_t at = range.begin; at < range.end; ++at)
      Append(windows_[order_[next_ + at]], batch);
  }

  std::string name_;
  BatchBuilder builder_;
  RowFiles rows_;
  std::vector<int32_t> windows_;  // Those of the request's part.
  std::vector<int64_t> order_;
  int64_t next_ = 0;
  Batch whole_;
};

}  // namespace

bool ReadsWindows(const Graph& graph, const Plan& plan) {
  return std::ranges::any_of(graph.inputs(), [&](int input) {
    return plan.nodes[input].needed && graph.node(input).config->data().has_window();
  });
}

std::unique_ptr<BatchSource> OpenSeriesSource(const DataRequest& request) {
  return std::make_unique<SeriesSource>(request);
}

}  // namespace paddle_lite
