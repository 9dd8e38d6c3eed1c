#include <algorithm>
#include <bit>
#include <utility>

#include "math/philox.h"
#include "paddle_lite/batching/batch_builder.h"
#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/batching/sample_exchange.h"
#include "paddle_lite/batching/sample_reader.h"
#include "paddle_lite/batching/sorted_data.h"

namespace paddle_lite {
namespace {

// An uneven target does harm long before an uneven input does.
double HarmfulEffectOf(const Graph& graph, const Node& layer) {
  const bool is_target = std::ranges::any_of(
      graph.losses(), [&](int loss) { return &graph.node(graph.node(loss).target()) == &layer; });
  return is_target && !layer.type().sequence ? 0.001 : 0.05;
}

class RowSource : public BatchSource {
 public:
  explicit RowSource(const DataRequest& request)
      : reader_(request),
        builder_(request.graph, request.plan),
        // Rows that are in memory anyway are never shuffled through a temporary file.
        buffer_bytes_(request.files.memory
                          ? INT64_MAX
                          : int64_t{request.files.options.config.buffer_mb()} << 20),
        ends_batch_at_idle_input_(request.once && !request.is_test_data) {
    if (reader_.images() != nullptr && request.once) image_files_ = reader_.images()->files();
    if (request.once) return;
    if (request.ranks != nullptr) exchange_.emplace(reader_, *request.ranks);
    if (reader_.images() != nullptr) reader_.images()->MixClasses();
    ReadEverything(request.graph);
    is_sorted_ = is_sorted_ && request.mixes_sorted_rows;
    request.files.stamps.RequireUnchanged();
    if (is_in_memory_) return;
    request.files.RequireRereadable();
    buffer_ = std::vector<Sample>();  // Only a shuffled epoch needs this memory again.
  }

  int64_t samples() const override { return samples_; }
  const std::string& name() const override { return reader_.name(); }

  void StartPass(std::optional<uint64_t> shuffle_key) override {
    shuffle_key_ = shuffle_key;
    next_ = dealt_ = 0;
    if (is_in_memory_) return OrderSamples(samples_, shuffle_key, order_);
    if (shuffle_key && is_sorted_) {
      if (!shuffle_file_) WriteShuffleFile();
      shuffle_file_->Start(RandomKey(*shuffle_key, "blocks"));
    } else {
      StartReading();
    }
    if (shuffle_key) FillBuffer();
  }

  bool Next(int batch_size, Batch& batch) override {
    if (exchange_) return NextDealt(batch_size, Deal::All(), batch) > 0;
    const Sample* sample = NextSample();
    if (sample == nullptr) return false;
    builder_.Clear(batch);
    do {
      Unpack(*sample, batch);
    } while (++batch.samples < batch_size &&
             !(ends_batch_at_idle_input_ && reader_.IsInputIdle()) &&
             (sample = NextSample()) != nullptr);
    if (!image_files_.empty())
      batch.files = image_files_.subspan(reader_.count() - batch.samples, batch.samples);
    reader_.GiveNotices();
    return true;
  }

  int64_t NextDealt(int count, const Deal& deal, Batch& batch) override {
    if (!exchange_) return BatchSource::NextDealt(count, deal, batch);
    const int64_t taken = std::min<int64_t>(count, samples_ - dealt_);
    if (taken == 0) {
      if (NextSample() != nullptr) FailOnChangedData(name());
      return 0;
    }
    dealt_ += taken;
    builder_.Clear(batch);
    deal.Mark(taken, batch);
    sizes_.assign(batch.columns.size(), {});
    int64_t before_own = deal.Own(taken).begin;
    const auto draw = [&]() -> const Sample& {
      const Sample* sample = NextSample();
      if (sample == nullptr) FailOnChangedData(name());
      ForEachPart(reader_.nodes(), *sample, [&](const Node& node, int64_t size, auto /*values*/) {
        sizes_[node.column].all += size;
        if (before_own > 0) sizes_[node.column].before_own += size;
      });
      --before_own;
      return *sample;
    };
    exchange_->Deliver(taken, deal, std::cref(draw),
                       [&](std::span<const int32_t> sample) { Unpack(sample, batch); });
    for (const Node* node : reader_.nodes()) {
      if (!node->type().sequence) continue;
      const ColumnSize size = sizes_[node->column];
      const int64_t width = node->type().width();
      deal.Mark(size.before_own / width, size.all / width, batch.columns[node->column]);
    }
    return taken;
  }

 private:
  // A column's number of values in a whole batch, and before this rank's samples.
  struct ColumnSize {
    int64_t all = 0;
    int64_t before_own = 0;
  };

  void StartReading() {
    reader_.Start();
    if (exchange_) exchange_->Start();
  }

  bool Read(Sample& sample) {
    if (shuffle_key_ && shuffle_file_) return shuffle_file_->Next(sample);
    return exchange_ ? exchange_->Next(sample) : reader_.Next(sample);
  }

  // An outline counts as its sample would, so that the buffer holds the same on any number of
  // ranks.
  int64_t BytesInBuffer(const Sample& sample) const {
    constexpr int64_t kOverhead = 48;  // The vector itself, and the allocator's bookkeeping.
    int64_t words = 0;
    const auto count = [&](const Node&, int64_t size, auto /*values*/) { words += 1 + size; };
    const int64_t kept_words = std::ssize(ForEachPart(reader_.nodes(), sample, count));
    return kOverhead + (words + kept_words) * int64_t{sizeof(int32_t)};
  }

  // This finds faults before training starts, and counts the samples, which schedules need.
  void ReadEverything(const Graph& graph) {
    StartReading();
    FillBuffer();
    std::vector<SortedDataDetector> detectors(reader_.nodes().size());
    int64_t bytes = 0;
    const auto observe = [&](const Sample& sample) {
      ++samples_;
      auto next = detectors.begin();
      ForEachPart(reader_.nodes(), sample,
                  [&](const Node& node, int64_t size, std::span<const int32_t> values) {
                    SortedDataDetector& detector = *next++;
                    if (size == 0) return;
                    node.type().ids || node.encoder->has_names()
                        ? detector.AddClass(values[0])
                        : detector.AddNumber(std::bit_cast<float>(values[0]));
                  });
      const int64_t before = std::exchange(bytes, bytes + BytesInBuffer(sample));
      if (bytes / buffer_bytes_ > before / buffer_bytes_)
        std::ranges::for_each(detectors, &SortedDataDetector::EndSegment);
    };
    for (const Sample& sample : buffer_) observe(sample);
    while (Read(spare_)) observe(spare_);
    std::ranges::for_each(detectors, &SortedDataDetector::EndSegment);
    is_in_memory_ = samples_ == static_cast<int64_t>(filled_);
    for (size_t i = 0; i < detectors.size(); ++i)
      is_sorted_ = is_sorted_ || detectors[i].IsSorted(HarmfulEffectOf(graph, *reader_.nodes()[i]));
  }

  // Each rank writes its own samples and the outlines of the others, in the same blocks.
  void WriteShuffleFile() {
    constexpr int64_t kBlocksInBuffer = 1024;
    ShuffleFile file(name());
    StartReading();
    for (int64_t bytes = 0; Read(spare_);) {
      file.Append(spare_);
      bytes += BytesInBuffer(spare_);
      if (bytes < buffer_bytes_ / kBlocksInBuffer) continue;
      file.EndBlock();
      bytes = 0;
    }
    file.EndBlock();
    shuffle_file_ = std::move(file);
  }

  void FillBuffer() {
    filled_ = 0;
    for (int64_t bytes = 0; bytes < buffer_bytes_ && Read(spare_); ++filled_) {
      if (filled_ == buffer_.size()) buffer_.emplace_back();
      CopySpareTo(buffer_[filled_]);
      bytes += BytesInBuffer(spare_);
    }
  }

  // Allocates exactly what the sample needs. Reusing a slot's memory would in time grow every slot
  // to the size of the longest sample.
  void CopySpareTo(Sample& slot) const { slot = Sample(spare_); }

  const Sample* NextSample() {
    if (is_in_memory_) return next_ < samples_ ? &buffer_[order_[next_++]] : nullptr;
    if (!shuffle_key_) return Read(spare_) ? &spare_ : nullptr;
    if (filled_ == 0) return nullptr;
    // A random sample leaves the shuffle buffer, and the next one from the files takes its place.
    Sample& slot = buffer_[Below(filled_, Draw64(*shuffle_key_, next_++, 0))];
    std::swap(slot, drawn_);
    Read(spare_) ? CopySpareTo(slot) : std::swap(slot, buffer_[--filled_]);
    return &drawn_;
  }

  void Unpack(std::span<const int32_t> sample, Batch& batch) const {
    const auto unpack = [&](const Node& node, int64_t /*size*/, std::span<const int32_t> values) {
      BatchBuilder::Append(node, values, batch);
    };
    const std::span<const int32_t> kept =
        reader_.ReadLongTexts(ForEachPart(reader_.nodes(), sample, unpack), batch);
    if (!kept.empty()) SampleReader::ReadKept(kept, batch.kept.emplace_back());
  }

  SampleReader reader_;
  std::optional<SampleExchange> exchange_;  // Set if several ranks share the encoding.
  BatchBuilder builder_;
  int64_t buffer_bytes_;
  // Prediction answers what has come through a pipe, and does not wait for a full batch.
  bool ends_batch_at_idle_input_;
  std::span<const std::string> image_files_;  // Each sample's file, when images are read once.

  int64_t samples_ = 0;
  bool is_in_memory_ = false;  // Whether the buffer holds all the samples.
  bool is_sorted_ = false;
  std::optional<ShuffleFile> shuffle_file_;  // Written for the first shuffled epoch of sorted rows.
  std::vector<Sample> buffer_;
  size_t filled_ = 0;  // How many of the buffer's slots are in use.
  Sample spare_;       // Receives each sample that is read.
  Sample drawn_;       // The last sample that left the shuffle buffer.
  std::optional<uint64_t> shuffle_key_;
  std::vector<int64_t> order_;
  int64_t next_ = 0;
  int64_t dealt_ = 0;  // In this epoch.
  std::vector<ColumnSize> sizes_;
};

}  // namespace

std::unique_ptr<BatchSource> OpenRowSource(const DataRequest& request) {
  return std::make_unique<RowSource>(request);
}

void LearnFromRows(const DataFiles& files, const Split& split,
                   const std::vector<Encoder*>& encoders) {
  files.RequireRereadable();
  RowFiles rows(files, {encoders.begin(), encoders.end()});
  rows.StartLearning();
  while (rows.Next()) {
    const bool held_out = split.IsHeldOut(rows.row());
    rows.ForEachEncoder([&](size_t i, const Fields& fields) {
      if (encoders[i]->learns()) encoders[i]->Learn(fields, held_out);
    });
  }
  RequireSamples(files.Name(), rows.row() + 1, {});
  for (size_t i = 0; i < encoders.size(); ++i) {
    if (encoders[i]->learns()) rows.TeachNotations(i, *encoders[i]);
  }
  AtPlace(files.Name(), [&] {
    for (Encoder* encoder : encoders) encoder->FinishLearning();
  });
  for (const Encoder* encoder : encoders) {
    for (const std::string& warning : encoder->Warnings()) {
      if (files.notice) files.notice(files.Name() + ": " + warning);
    }
  }
}

}  // namespace paddle_lite
