#include <algorithm>

#include "paddle_lite/batching/batch_builder.h"
#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/batching/unseen_values.h"

namespace paddle_lite {
namespace {

class SeriesSource : public IndexedSource {
 public:
  explicit SeriesSource(const DataRequest& request)
      : IndexedSource(request.NameOfPart()),
        builder_(request.graph, request.plan),
        rows_(request.files, EncodersToRead(),
              // The other parts would repeat the notices about the same files.
              request.split.taken == Part::kTrain ? request.files.notice : nullptr) {
    if (request.is_test_data) AllowUnknownClasses(request.graph, request.plan, builder_.tally());
    // This finds faults before training starts.
    rows_.Next();
    for (int64_t window = 0; window < rows_.series()->count(); ++window) {
      if (!request.split.Takes(window)) continue;
      AddSample(window);
      Fill({&window, 1}, whole_);
    }
    request.files.stamps.RequireUnchanged();
    RequireSamples(name(), samples(), request.split);
    for (const std::string& notice : DescribeTally(builder_.tally(), name(), samples())) {
      if (request.files.notice) request.files.notice(notice);
    }
  }

  bool Next(int batch_size, Batch& batch) override {
    return NextDealt(batch_size, Deal::All(), batch) > 0;
  }

  int64_t NextDealt(int count, const Deal& deal, Batch& batch) override {
    const std::span<const int64_t> windows = TakeNext(count);
    if (windows.empty()) return 0;
    const int64_t taken = std::ssize(windows);
    // A rank's place among the steps of sequences depends on the other ranks' samples too.
    const bool needs_all =
        deal.makes_shards && std::ranges::any_of(builder_.layers(), [](const Node* node) {
          return node->type().sequence;
        });
    if (needs_all) {
      Fill(windows, whole_);
      deal.Take(whole_, batch);
    } else {
      const Range own = deal.Own(taken);
      Fill(windows.subspan(own.begin, own.size()), batch);
      deal.Mark(taken, batch);
    }
    return taken;
  }

 private:
  std::vector<const Encoder*> EncodersToRead() const {
    std::vector<const Encoder*> encoders(builder_.layers().size());
    std::ranges::transform(builder_.layers(), encoders.begin(), &Node::encoder);
    return encoders;
  }

  void Fill(std::span<const int64_t> windows, Batch& batch) {
    builder_.Clear(batch);
    for (const int64_t window : windows) {
      rows_.GoToWindow(window);
      rows_.ForEachEncoder([&](size_t i, const Fields& fields) {
        builder_.Add(*builder_.layers()[i], fields, batch.samples, batch);
      });
      ++batch.samples;
    }
  }

  BatchBuilder builder_;
  RowFiles rows_;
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
