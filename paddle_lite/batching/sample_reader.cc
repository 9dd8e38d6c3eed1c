#include "paddle_lite/batching/sample_reader.h"

#include <utility>

#include "math/check.h"
#include "paddle_lite/batching/encoding_notices.h"

namespace paddle_lite {
namespace {

std::vector<const Node*> NeededDataLayers(const DataRequest& request) {
  std::vector<const Node*> nodes;
  for (const int input : request.graph.inputs()) {
    if (request.plan.nodes[input].needed) nodes.push_back(&request.graph.node(input));
  }
  return nodes;
}

std::vector<const Encoder*> EncodersOfNodes(const std::vector<const Node*>& nodes) {
  std::vector<const Encoder*> encoders;
  encoders.reserve(nodes.size());
  for (const Node* node : nodes) encoders.push_back(node->encoder);
  return encoders;
}

}  // namespace

SampleReader::SampleReader(const DataRequest& request)
    : split_(request.split),
      name_(request.files.Name() + (split_.takes_held_out ? " (validation share)" : "")),
      is_read_once_(request.once),
      nodes_(NeededDataLayers(request)),
      length_constraints_(request.plan.length_constraints),
      notice_(request.files.notice),
      steps_(request.graph.inputs().size()),
      rows_(request.files.paths, request.files.options, EncodersOfNodes(nodes_),
            [this](const std::string& notice) {
              const std::lock_guard lock(notices_mutex_);
              notices_.push_back(notice);
            }) {
  if (request.is_test_data) AllowUnknownClasses(request.graph, request.plan, tally_);
}

void SampleReader::Start() {
  read_ahead_ = nullptr;
  count_ = 0;
  rows_.Rewind();
  checksums_.StartReading();
  ReadAhead::Check check;
  if (!is_read_once_) {
    check = [this](std::span<const Sample> chunk, bool is_last) {
      if (!checksums_.Matches(chunk, is_last)) FailOnChangedData(name_);
    };
  }
  read_ahead_ = std::make_unique<ReadAhead>(
      [this](Sample& sample, const OnIdle& on_idle) { return ReadSample(sample, on_idle); }, check);
}

bool SampleReader::Next(Sample& sample) {
  if (!read_ahead_) return false;
  if (read_ahead_->Next(sample)) {
    ++count_;
    return true;
  }
  read_ahead_ = nullptr;
  RequireSamples(name_, count_, split_);
  if (!std::exchange(has_been_read_, true)) {
    for (std::string& notice : DescribeTally(tally_, name_, count_))
      notices_.push_back(std::move(notice));
  }
  GiveNotices();
  notice_ = nullptr;  // Later epochs would only repeat the notices.
  return false;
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
    return EncodeNextRow(sample, on_idle);
  } catch (const Error& error) {
    // The first reading found no fault, so this one is new.
    if (checksums_.is_complete()) FailOnChangedData(name_, error.what());
    throw;
  }
}

bool SampleReader::EncodeNextRow(Sample& sample, const OnIdle& on_idle) {
  do {
    if (!rows_.Next(on_idle)) return false;
  } while (!split_.Takes(rows_.row()));
  sample.clear();
  rows_.ForEachEncoder([&](size_t i, const Fields& fields) {
    const size_t count_at = sample.size();
    sample.push_back(0);
    nodes_[i]->encoder->Encode(fields, tally_, sample);
    sample[count_at] = static_cast<int32_t>(sample.size() - count_at - 1);
    if (!length_constraints_.empty())
      steps_[nodes_[i]->column] = sample[count_at] / nodes_[i]->type().width();
    if (i + 1 == nodes_.size()) CheckLengths();
  });
  return true;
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
