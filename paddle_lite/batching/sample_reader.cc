#include "paddle_lite/batching/sample_reader.h"

#include <xxhash.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/check.h"
#include "paddle_lite/batching/batch_builder.h"
#include "paddle_lite/batching/unseen_values.h"

namespace paddle_lite {
namespace {

std::vector<const Encoder*> EncodersOfNodes(const std::vector<const Node*>& nodes,
                                            const Encoder& last) {
  std::vector<const Encoder*> encoders;
  encoders.reserve(nodes.size() + 1);
  for (const Node* node : nodes) encoders.push_back(node->encoder);
  encoders.push_back(&last);
  return encoders;
}

// A text is its length in bytes, and then its bytes in whole words.
void AppendText(std::string_view text, Sample& sample) {
  sample.push_back(static_cast<int32_t>(text.size()));
  const size_t start = sample.size();
  sample.resize(start + DivideRoundingUp(std::ssize(text), sizeof(int32_t)));
  std::ranges::copy(text, reinterpret_cast<char*>(sample.data() + start));
}

void AppendLongTexts(const std::vector<LongText>& texts, Sample& sample) {
  sample.push_back(static_cast<int32_t>(texts.size()));
  for (const LongText& text : texts) {
    sample.insert(sample.end(), {text.column, text.opening, text.closing,
                                 static_cast<int32_t>(text.rest.size())});
    sample.insert(sample.end(), text.rest.begin(), text.rest.end());
  }
}

}  // namespace

SampleReader::SampleReader(const DataRequest& request)
    : split_(request.split),
      name_(request.NameOfPart()),
      is_read_once_(request.once),
      lists_long_texts_(request.windowed.has_value()),
      ranks_(request.ranks),
      nodes_(NeededDataLayers(request.graph, request.plan)),
      kept_(request.kept),
      kept_columns_(kept_.columns),
      length_constraints_(request.plan.length_constraints),
      notice_(request.files.notice),
      steps_(request.graph.inputs().size()),
      rows_(request.files, EncodersOfNodes(nodes_, kept_columns_),
            [this](const std::string& notice) {
              const std::lock_guard lock(notices_mutex_);
              notices_.push_back(notice);
            }) {
  if (request.windowed) tally_.windowed = *request.windowed;
  if (request.is_test_data) AllowUnknownClasses(request.graph, request.plan, tally_);
  // A pipe's rows are not read ahead, so that each is answered as it comes.
  if (request.files.threads > 1 && !request.files.HasPipe() &&
      std::ranges::any_of(nodes_, [this](const Node* node) { return IsImage(*node); }))
    decoder_.emplace(request.files.threads);
}

// In a table, a layer without an `image` block may be given numbers instead.
bool SampleReader::IsImage(const Node& node) {
  const std::vector<ColumnRef>& columns = node.encoder->columns();
  return columns.size() == 1 && columns[0].is_image &&
         (images() != nullptr || node.config->data().has_image());
}

void SampleReader::Start() {
  read_ahead_ = nullptr;
  count_ = rows_taken_ = 0;
  rows_.Rewind();
  if (decoder_) decoder_->Reset();
  next_checksum_ = 0;
  ReadAhead::Check check;
  if (!is_read_once_) check = std::bind_front(&SampleReader::CheckChunk, this);
  read_ahead_ = std::make_unique<ReadAhead>(
      [this](Sample& sample, const OnIdle& on_idle) { return ReadSample(sample, on_idle); }, check);
}

// The first reading records a checksum for each chunk, which later readings have to match. So no
// changed row is ever trained on, while touching a file or editing an unused column is harmless.
void SampleReader::CheckChunk(std::span<const Sample> chunk, bool is_last) {
  uint64_t checksum = is_last ? 1 : 0;
  for (const Sample& sample : chunk)
    checksum = XXH3_64bits_withSeed(sample.data(), sample.size() * sizeof(int32_t), checksum);
  if (!has_all_checksums_) {
    checksums_.push_back(checksum);
    has_all_checksums_ = is_last;
    return;
  }
  if (next_checksum_ == checksums_.size() || checksums_[next_checksum_] != checksum)
    FailOnChangedData(name_);
  ++next_checksum_;
}

bool SampleReader::Next(Sample& sample) {
  if (!read_ahead_) return false;
  if (read_ahead_->Next(sample)) {
    ++count_;
    return true;
  }
  read_ahead_ = nullptr;
  if (ranks_ == nullptr) FinishReading(count_);
  return false;
}

void SampleReader::FinishReading(int64_t samples) {
  RequireSamples(name_, samples, split_);
  if (!std::exchange(has_been_read_, true)) {
    if (ranks_ != nullptr) SumOverRanks(tally_, nodes_, *ranks_);
    for (std::string& notice : DescribeTally(tally_, name_, samples))
      notices_.push_back(std::move(notice));
  }
  GiveNotices();
  notice_ = nullptr;  // Later epochs would only repeat the notices.
}

void SampleReader::GiveNotices() {
  std::unique_lock lock(notices_mutex_);
  const std::vector<std::string> notices = std::exchange(notices_, {});
  lock.unlock();
  for (const std::string& notice : notices) {
    if (notice_) notice_(notice);
  }
}

bool SampleReader::ReadSample(Sample& sample, const OnIdle& on_idle) {
  try {
    if (!decoder_) return EncodeNextRow(sample, on_idle);
    return decoder_->Next(sample, [&](Sample& row) { return EncodeNextRow(row, on_idle); });
  } catch (const Error& error) {
    // The first reading found no fault, so this one is new.
    if (has_all_checksums_) FailOnChangedData(name_, error.what());
    throw;
  }
}

bool SampleReader::IsOwnTurn() {
  const int64_t turn = rows_taken_++;
  return ranks_ == nullptr || turn % ranks_->ranks() == ranks_->rank();
}

bool SampleReader::EncodeNextRow(Sample& sample, const OnIdle& on_idle) {
  do {
    if (!rows_.Next(on_idle)) return false;
  } while (!split_.Takes(rows_.row()) || !IsOwnTurn());
  sample.clear();
  long_texts_.clear();
  rows_.ForEachEncoder([&](size_t i, const Fields& fields) {
    if (i == nodes_.size()) {
      if (lists_long_texts_) AppendLongTexts(long_texts_, sample);
      return AppendKept(fields, sample);
    }
    const size_t count_at = sample.size();
    sample.push_back(0);
    if (rows_.is_blank()) {
      nodes_[i]->encoder->EncodeBlank(fields, sample);
    } else if (decoder_ && IsImage(*nodes_[i])) {
      decoder_->Defer(*nodes_[i]->encoder, fields, count_at, rows_.place());
    } else {
      BatchBuilder::Encode(*nodes_[i], fields, /*sample=*/0, tally_, sample, long_texts_);
    }
    sample[count_at] = static_cast<int32_t>(sample.size() - count_at - 1);
    if (!length_constraints_.empty())
      steps_[nodes_[i]->column] = sample[count_at] / nodes_[i]->type().width();
    if (i + 1 == nodes_.size()) CheckLengths();
  });
  return true;
}

void SampleReader::AppendKept(const Fields& fields, Sample& sample) const {
  for (const std::string& field : fields.values) AppendText(field, sample);
  for (int steps = 1; steps <= kept_.next_times; ++steps)
    AppendText(rows_.series()->TimeAfter(rows_.row(), steps), sample);
  if (kept_.has_place) AppendText(rows_.place(), sample);
  if (kept_.has_key) AppendText(rows_.has_own_target() ? "" : std::to_string(rows_.key()), sample);
}

std::span<const int32_t> SampleReader::ReadLongTexts(std::span<const int32_t> words,
                                                     Batch& batch) const {
  if (!lists_long_texts_) return words;
  const int32_t count = words[0];
  words = words.subspan(1);
  for (int32_t i = 0; i < count; ++i) {
    const std::span<const int32_t> rest = words.subspan(4, words[3]);
    batch.long_texts.push_back({.column = words[0],
                                .sample = batch.samples,
                                .opening = words[1],
                                .closing = words[2],
                                .rest = {rest.begin(), rest.end()}});
    words = words.subspan(4 + rest.size());
  }
  return words;
}

void SampleReader::ReadKept(std::span<const int32_t> words, std::vector<std::string>& texts) {
  for (texts.clear(); !words.empty();) {
    texts.emplace_back(reinterpret_cast<const char*>(words.data() + 1), words[0]);
    words = words.subspan(1 + DivideRoundingUp(words[0], sizeof(int32_t)));
  }
}

void SampleReader::CheckLengths() const {
  for (const LengthConstraint& constraint : length_constraints_) {
    const int64_t first = steps_[constraint.first->column];
    const int64_t second = steps_[constraint.second->column];
    if (first != second)
      Fail("{}: {}", constraint.node->place, constraint.DescribeMismatch(first, second));
  }
}

}  // namespace paddle_lite
