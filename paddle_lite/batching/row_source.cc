#include "paddle_lite/batching/row_source.h"

#include "paddle_lite/batching/read_ahead.h"
#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

constexpr int64_t kSampleOverhead = 48;  // A vector, and the allocator's bookkeeping.

class RowSource : public BatchSource {
 public:
  explicit RowSource(const DataRequest& request)
      : files_(request.files),
        split_(request.split),
        name_(files_.Name() + (split_.takes_held_out ? " (validation share)" : "")),
        column_count_(request.graph.inputs().size()),
        length_constraints_(request.plan.length_constraints),
        steps_(column_count_) {
    for (const int input : request.graph.inputs()) {
      if (!request.plan.nodes[input].needed) continue;
      nodes_.push_back(&request.graph.node(input));
      encoders_.push_back(nodes_.back()->encoder);
    }
    // Notices wait until the reading thread is done, so that the caller's thread gets them.
    rows_.emplace(files_.paths, files_.options, encoders_,
                  [this](const std::string& notice) { notices_.push_back(notice); });
    if (rows_->images() != nullptr && request.once) image_files_ = rows_->images()->files();
    if (request.once) return;
    if (rows_->images() != nullptr) rows_->images()->MixClasses();
    // Reading it all now finds its faults before training, and the count that schedules need.
    StartReading();
    FillBuffer();
    for (samples_ = static_cast<int64_t>(filled_); Read(spare_); ++samples_) {
    }
    is_held_ = samples_ == static_cast<int64_t>(filled_);
    if (is_held_) return;
    files_.RequireRereadable();
    buffer_ = std::vector<Sample>();  // Only a shuffled pass needs it again.
  }

  int64_t samples() const override { return samples_; }
  const std::string& name() const override { return name_; }

  void StartPass(std::optional<uint64_t> shuffle_key) override {
    shuffle_key_ = shuffle_key;
    next_ = 0;
    if (is_held_) return OrderSamples(samples_, shuffle_key, order_);
    StartReading();
    if (shuffle_key) FillBuffer();
  }

  bool Next(int batch_size, Batch& batch) override {
    const Sample* sample = NextSample();
    if (sample == nullptr) return false;
    batch.columns.resize(column_count_);
    for (const Node* node : nodes_) batch.columns[node->column].Clear(node->type().sequence);
    batch.samples = 0;
    do {
      Unpack(*sample, batch);
    } while (++batch.samples < batch_size && (sample = NextSample()) != nullptr);
    if (!image_files_.empty())
      batch.files = image_files_.subspan(samples_read_ - batch.samples, batch.samples);
    return true;
  }

 private:
  void StartReading() {
    reader_ = nullptr;
    tally_ = {};
    samples_read_ = 0;
    rows_->Rewind();
    reader_ = std::make_unique<ReadAhead>([this](Sample& sample) {
      do {
        if (!rows_->Next()) return false;
      } while (!split_.Takes(rows_->row()));
      sample.clear();
      rows_->ForEachEncoder([&](size_t i, const Fields& fields) {
        const size_t count_at = sample.size();
        sample.push_back(0);
        encoders_[i]->Encode(fields, tally_, sample);
        sample[count_at] = static_cast<int32_t>(sample.size() - count_at - 1);
        if (!length_constraints_.empty())
          steps_[nodes_[i]->column] = sample[count_at] / nodes_[i]->type().width();
        if (i + 1 == nodes_.size()) CheckLengths();
      });
      return true;
    });
  }

  void CheckLengths() const {
    for (const LengthConstraint& constraint : length_constraints_) {
      const int64_t first = steps_[constraint.first->column];
      const int64_t second = steps_[constraint.second->column];
      if (first != second)
        Fail("{}: {}", constraint.node->place, constraint.DescribeMismatch(first, second));
    }
  }

  bool Read(Sample& sample) {
    if (!reader_) return false;
    if (reader_->Next(sample)) return ++samples_read_ > 0;
    reader_ = nullptr;
    RequireSamples(name_, samples_read_, split_);
    GiveNotices();
    return false;
  }

  void GiveNotices() {
    if (tally_.missing_numbers > 0) {
      notices_.push_back(fmt::format("{}: {} missing numbers are taken as their column's mean",
                                     name_, tally_.missing_numbers));
    }
    if (tally_.unknown_labels > 0) {
      notices_.push_back(
          fmt::format("{}: {} labels that were not in the training data are left out", name_,
                      tally_.unknown_labels));
    }
    if (tally_.unseen_tokens.count > 0) {
      notices_.push_back(fmt::format("{}: {} tokens count as unseen in training, such as {:.60}",
                                     name_, tally_.unseen_tokens.count,
                                     JsonString(tally_.unseen_tokens.first)));
    }
    for (const auto& [max_length, count] : tally_.truncated_texts) {
      notices_.push_back(fmt::format("{}: {} {} cut to the max_length of {} tokens", name_, count,
                                     count == 1 ? "text is" : "texts are", max_length));
    }
    for (const auto& [encoder, unseen] : tally_.unseen_values) {
      notices_.push_back(fmt::format(
          "{}: {}: {} of {} values count as unseen in training, such as \"{:.60}\"", name_,
          encoder->columns()[0].Describe(), unseen.count, samples_read_, unseen.first));
    }
    for (const std::string& notice : std::exchange(notices_, {})) {
      if (files_.notice) files_.notice(notice);
    }
    files_.notice = nullptr;  // Later passes would only repeat them.
  }

  void FillBuffer() {
    const int64_t room = int64_t{files_.options.buffer_mb()} << 20;
    filled_ = 0;
    for (int64_t bytes = 0; bytes < room && Read(spare_); ++filled_) {
      if (filled_ == buffer_.size()) buffer_.emplace_back();
      Keep(buffer_[filled_]);
      bytes += kSampleOverhead + std::ssize(spare_) * int64_t{sizeof(int32_t)};
    }
  }

  // An exact copy of the spare sample. Reusing a slot's memory would in time grow every slot to the
  // size of the longest sample.
  void Keep(Sample& slot) const { slot = Sample(spare_); }

  const Sample* NextSample() {
    if (is_held_) return next_ < samples_ ? &buffer_[order_[next_++]] : nullptr;
    if (!shuffle_key_) return Read(spare_) ? &spare_ : nullptr;
    if (filled_ == 0) return nullptr;
    // One sample at random leaves the buffer, and the next from the files takes its place.
    Sample& slot = buffer_[Below(filled_, Draw64(*shuffle_key_, next_++, 0))];
    std::swap(slot, drawn_);
    Read(spare_) ? Keep(slot) : std::swap(slot, buffer_[--filled_]);
    return &drawn_;
  }

  void Unpack(std::span<const int32_t> sample, Batch& batch) const {
    for (const Node* node : nodes_) {
      const std::span<const int32_t> words = sample.subspan(1, sample[0]);
      Column& column = batch.columns[node->column];
      node->encoder->Unpack(words, column);
      if (node->type().sequence) column.EndSequence(std::ssize(words) / node->type().width());
      sample = sample.subspan(1 + words.size());
    }
  }

  DataFiles files_;
  Split split_;
  std::string name_;
  size_t column_count_;
  std::vector<LengthConstraint> length_constraints_;
  std::vector<int64_t> steps_;  // Of each data layer, in the row being read.
  std::vector<const Node*> nodes_;
  std::vector<const Encoder*> encoders_;

  int64_t samples_ = 0;
  bool is_held_ = false;  // Whether the buffer holds all the samples.
  std::vector<Sample> buffer_;
  size_t filled_ = 0;
  Sample spare_;
  Sample drawn_;
  std::optional<uint64_t> shuffle_key_;
  std::vector<int64_t> order_;
  int64_t next_ = 0;

  int64_t samples_read_ = 0;
  EncodingTally tally_;  // This and the notices belong to the reading thread while there is one.
  std::vector<std::string> notices_;
  std::optional<RowFiles> rows_;
  std::span<const std::string> image_files_;  // Of the samples, if there is one pass in order.
  std::unique_ptr<ReadAhead> reader_;
};

}  // namespace

std::unique_ptr<BatchSource> OpenRowSource(const DataRequest& request) {
  return std::make_unique<RowSource>(request);
}

void LearnFromRows(const DataFiles& files, const Split& split,
                   const std::vector<Encoder*>& encoders) {
  files.RequireRereadable();
  RowFiles rows(files.paths, files.options, {encoders.begin(), encoders.end()}, nullptr);
  while (rows.Next()) {
    const bool held_out = split.IsHeldOut(rows.row());
    rows.ForEachEncoder([&](size_t i, const Fields& fields) {
      if (encoders[i]->learns()) encoders[i]->Learn(fields, held_out);
    });
  }
  RequireSamples(files.Name(), rows.row() + 1, {});
  try {
    for (Encoder* encoder : encoders) encoder->FinishLearning();
  } catch (const Error& error) {
    Fail("{}: {}", files.Name(), error.what());
  }
}

}  // namespace paddle_lite
