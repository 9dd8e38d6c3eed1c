#include "paddle_lite/batching/sample_exchange.h"

#include <algorithm>
#include <utility>

namespace paddle_lite {
namespace {

// Each rank encodes this many samples between two exchanges of outlines.
constexpr int64_t kOwnSamplesInGroup = 64;

}  // namespace

void SampleExchange::Start() {
  group_size_ = next_ = count_ = 0;
  is_last_group_ = false;
}

bool SampleExchange::Next(Sample& sample) {
  if (next_ == group_size_ && !is_last_group_) ReadGroup();
  if (next_ == group_size_) return false;
  const int64_t rank = next_ % ranks_.ranks();
  const int64_t turn = next_ / ranks_.ranks();
  ++next_;
  if (rank == ranks_.rank()) {
    std::swap(sample, own_[turn]);
  } else {
    const auto outline = outlines_[rank].begin() + turn * OutlineWords();
    sample.assign(outline, outline + OutlineWords());
  }
  return true;
}

std::string SampleExchange::ReadOwnSamples() {
  own_.resize(kOwnSamplesInGroup);
  own_outlines_.clear();
  try {
    for (Sample& sample : own_) {
      if (!reader_.Next(sample)) break;
      own_outlines_.push_back(-1 - ranks_.rank());
      ForEachPart(reader_.nodes(), sample,
                  [this](const Node&, int64_t size, std::span<const int32_t> values) {
                    own_outlines_.push_back(static_cast<int32_t>(size));
                    own_outlines_.push_back(size == 0 ? 0 : values[0]);
                  });
    }
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

void SampleExchange::ReadGroup() {
  const std::string error = ReadOwnSamples();
  outlines_.resize(ranks_.ranks());
  const auto parts = ranks_.Gather(std::as_bytes(std::span(own_outlines_)));
  group_size_ = INT64_MAX;  // The group ends at the first turn for which a rank has no sample.
  int64_t total = 0;
  for (int rank = 0; rank < ranks_.ranks(); ++rank) {
    const std::span<const int32_t> words = ValuesIn<int32_t>(parts[rank]);
    outlines_[rank].assign(words.begin(), words.end());
    const int64_t count = std::ssize(words) / OutlineWords();
    group_size_ = std::min(group_size_, count * ranks_.ranks() + rank);
    total += count;
  }
  next_ = 0;
  count_ += group_size_;
  is_last_group_ = group_size_ < kOwnSamplesInGroup * ranks_.ranks();
  if (!is_last_group_) return;

  for (const Communicator::Bytes bytes : ranks_.Gather(std::as_bytes(std::span(error)))) {
    const std::span<const char> message = ValuesIn<char>(bytes);
    if (!message.empty()) throw Error(std::string(message.begin(), message.end()));
  }
  // A rank that has filled its part of the group has yet to see its reader end.
  if (Sample extra; total != group_size_ || reader_.Next(extra)) FailOnChangedData(reader_.name());
  reader_.FinishReading(count_);
}

void SampleExchange::Deliver(int64_t count, const Deal& deal,
                             const std::function<const Sample&()>& draw,
                             const std::function<void(std::span<const int32_t>)>& receive) {
  shares_.resize(ranks_.ranks());
  for (int rank = 0; rank < ranks_.ranks(); ++rank) shares_[rank] = deal.share(rank, count);
  outbox_.Clear();
  senders_.clear();
  for (int64_t position = 0; position < count; ++position) {
    const auto gets_it = [&](int rank) {
      return position >= shares_[rank].begin && position < shares_[rank].end;
    };
    const Sample& sample = draw();
    const bool is_own = !IsOutline(sample);
    if (gets_it(ranks_.rank())) senders_.push_back(is_own ? ranks_.rank() : -1 - sample[0]);
    for (int rank = 0; is_own && rank < ranks_.ranks(); ++rank) {
      if (!gets_it(rank)) continue;
      std::vector<int32_t>& message = outbox_.To(rank);
      message.push_back(static_cast<int32_t>(sample.size()));
      message.insert(message.end(), sample.begin(), sample.end());
    }
  }
  unread_.clear();
  for (const Communicator::Bytes message : outbox_.Exchange())
    unread_.push_back(ValuesIn<int32_t>(message));
  for (const int sender : senders_) {
    std::span<const int32_t>& words = unread_[sender];
    receive(words.subspan(1, words[0]));
    words = words.subspan(1 + words[0]);
  }
}

}  // namespace paddle_lite
