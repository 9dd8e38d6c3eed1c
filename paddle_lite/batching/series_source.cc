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
        column_count_(request.graph.inputs().size()),
        nodes_(NeededDataLayers(request)),
        rows_(request.files, EncodersToRead(),
              // The other parts would repeat the notices about the same files.
              request.split.taken == Part::kTrain ? request.files.notice : nullptr) {
    if (request.is_test_data) AllowUnknownClasses(request.graph, request.plan, tally_);
    // This finds faults before training starts.
    rows_.Next();
    for (int32_t window = 0; window < rows_.series()->count(); ++window) {
      if (!request.split.Takes(window)) continue;
      windows_.push_back(window);
      Encode(window, [](const Node&) {});
    }
    request.files.stamps.RequireUnchanged();
    RequireSamples(name_, std::ssize(windows_), request.split);
    for (const std::string& notice : DescribeTally(tally_, name_, std::ssize(windows_))) {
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
    const bool needs_all = deal.makes_shards && std::ranges::any_of(nodes_, [](const Node* node) {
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
    std::vector<const Encoder*> encoders(nodes_.size());
    std::ranges::transform(nodes_, encoders.begin(), &Node::encoder);
    return encoders;
  }

  // Calls use(node) once `words_` has that data layer's values.
  template <typename Use>
  void Encode(int32_t window, const Use& use) {
    rows_.GoToWindow(window);
    rows_.ForEachEncoder([&](size_t i, const Fields& fields) {
      words_.clear();
      nodes_[i]->encoder->Encode(fields, tally_, words_);
      use(*nodes_[i]);
    });
  }

  // `range` counts from the next sample.
  void Fill(Range range, Batch& batch) {
    batch.samples = range.size();
    batch.columns.resize(column_count_);
    for (const Node* node : nodes_) batch.columns[node->column].Clear(node->type().sequence);
    for (int64_t at = range.begin; at < range.end; ++at) {
      Encode(windows_[order_[next_ + at]], [&](const Node& node) {
        Column& column = batch.columns[node.column];
        node.encoder->Unpack(words_, column);
        if (node.type().sequence) column.EndSequence(std::ssize(words_) / node.type().width());
      });
    }
  }

  std::string name_;
  size_t column_count_;
  std::vector<const Node*> nodes_;
  RowFiles rows_;
  EncodingTally tally_;
  std::vector<int32_t> windows_;  // Those of the request's part.
  std::vector<int64_t> order_;
  int64_t next_ = 0;
  std::vector<int32_t> words_;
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
