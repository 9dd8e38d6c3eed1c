#include "paddle_lite/network/workspace.h"

#include <algorithm>
#include <array>

namespace paddle_lite {
namespace {

void CheckColumn(const Node& node, const Column& column, int64_t samples) {
  const ArgumentType& type = node.type();
  Require(!type.sequence || (std::ssize(column.offsets) == samples + 1 && column.offsets[0] == 0 &&
                             std::ranges::is_sorted(column.offsets)),
          "{}: expected {} offsets in ascending order from 0", node.place, samples + 1);
  const int64_t expected = (type.sequence ? column.offsets.back() : samples) * type.width();
  const int64_t got = type.ids ? std::ssize(column.ids) : std::ssize(column.floats);
  Require(got == expected, "{}: expected {} {}, got {}", node.place, expected,
          type.ids ? "ids" : "floats", got);
  if (!type.ids) return;

  const auto bad = std::ranges::find_if(column.ids, [&](int32_t id) { return !type.Allows(id); });
  if (bad == column.ids.end()) return;
  const int64_t sample = SampleOfValue(type, column.offsets, bad - column.ids.begin());
  Fail("{}: sample {}: {}", node.place, sample, type.ids->DescribeOutside(*bad));
}

int64_t BytesOfPlanned(const PlannedMatrix& matrix, int64_t rows, int64_t others) {
  const std::array shape = {matrix.Rows(rows, others), matrix.Cols(rows, others)};
  return ElementCount(shape) * SizeOf(matrix.buffer.dtype);
}

// Lengths that come from data vary from batch to batch, so they get room to spare.
int64_t WithSpareSteps(int64_t steps) { return steps + steps / 2; }

}  // namespace

int64_t ArenaBytesOfSample(const Plan& plan, int64_t steps) {
  std::vector<LiveRange> ranges;
  ranges.reserve(plan.matrices.size());
  for (const PlannedMatrix& matrix : plan.matrices) {
    const int64_t rows = matrix.steps_from == kNoNode ? 1 : WithSpareSteps(steps);
    ranges.push_back(plan.LiveRangeOf(ranges.size(), BytesOfPlanned(matrix, rows, 0), false));
  }
  return PackArena(ranges);
}

Workspace::Workspace(const Graph& graph, const Plan& plan, Backend& backend)
    : graph_(graph), plan_(plan), backend_(backend), extent_of_source_(graph.nodes().size()) {
  std::ranges::copy_if(graph.inputs(), std::back_inserter(inputs_),
                       [&](int input) { return plan.nodes[input].needed; });
  for (int index = 0; index < std::ssize(graph.nodes()); ++index) {
    const int source = graph.node(index).steps_from;
    if (!plan.nodes[index].needed || source == kNoNode || extent_of_source_[source] > 0) continue;
    sources_.push_back(source);
    extent_of_source_[source] = sources_.size();
  }
  extents_.resize(1 + sources_.size());
}

bool Workspace::Feed(const Batch& batch) {
  Require(batch.samples > 0 && batch.columns.size() == graph_.inputs().size(),
          "expected a batch of {} columns and some samples, got {} columns and {} samples",
          graph_.inputs().size(), batch.columns.size(), batch.samples);
  for (const int input : inputs_) {
    CheckColumn(graph_.node(input), batch.columns[graph_.node(input).column], batch.samples);
  }
  const bool resized = Resize(batch);
  if (resized) {
    for (const int source : sources_)
      backend_.Upload(extents_[ExtentOf(source)].host_offsets, ArgumentOf(source).offsets);
  }
  for (const int input : inputs_) {
    const Node& node = graph_.node(input);
    const Column& column = batch.columns[node.column];
    const Argument argument = ArgumentOf(input);
    node.type().ids ? backend_.Upload(column.ids, argument.value)
                    : backend_.Upload(column.floats, argument.value);
  }
  return resized;
}

bool Workspace::Resize(const Batch& batch) {
  bool resized = std::exchange(extents_[0].rows, batch.samples) != batch.samples;
  resized = std::exchange(extents_[0].place, batch.place) != batch.place || resized;
  for (const int source : sources_) {
    if (!graph_.node(source).is_data()) continue;
    const Column& column = batch.columns[graph_.node(source).column];
    Extent& extent = extents_[ExtentOf(source)];
    if (extent.host_offsets == column.offsets && extent.place == column.place) continue;
    extent.host_offsets = column.offsets;
    extent.rows = column.offsets.back();
    extent.place = column.place;
    resized = true;
  }
  if (!resized) return false;
  try {
    for (const int source : sources_) {
      if (!graph_.node(source).is_data()) ResizeFixedLength(source, batch);
    }
    for (const LengthConstraint& each : plan_.length_constraints) CheckLengthsAgree(each);
    for (const LengthConstraint& each : plan_.fixed_length_constraints) CheckLengthsAgree(each);
    if (ChooseLayout() || live_ranges_.empty() || !std::ranges::all_of(extents_, &Extent::fits))
      Allocate();
  } catch (const std::exception&) {
    extents_[0].rows = -1;  // This makes the next batch count as resized, whatever its size.
    // A batch that got no memory must not make the later ones ask for as much.
    for (Extent& extent : extents_) {
      if (live_ranges_.empty()) extent.capacity = extent.capacity_for_others = 0;
    }
    throw;
  }
  return true;
}

void Workspace::ResizeFixedLength(int source, const Batch& batch) {
  const Node& node = graph_.node(source);
  const int64_t length = node.spec.fixed_length;
  Require(batch.samples + batch.place.others <= INT32_MAX / length,
          "{}: a batch may have at most {} steps, got {} samples of {} steps", node.place,
          INT32_MAX, batch.samples + batch.place.others, length);
  Extent& extent = extents_[ExtentOf(source)];
  extent.rows = batch.samples * length;
  extent.place = {batch.place.first * length, batch.place.others * length};
  extent.host_offsets.resize(batch.samples + 1);
  for (int64_t sample = 0; sample <= batch.samples; ++sample)
    extent.host_offsets[sample] = static_cast<int32_t>(sample * length);
}

void Workspace::CheckLengthsAgree(const LengthConstraint& constraint) const {
  const std::vector<int32_t>& first = extents_[ExtentOf(constraint.first->steps_from)].host_offsets;
  const auto [end, other_end] =
      std::ranges::mismatch(first, extents_[ExtentOf(constraint.second->steps_from)].host_offsets);
  if (end == first.end()) return;
  Fail("{}: sample {}: {}", constraint.node->place, end - first.begin() - 1,
       constraint.DescribeMismatch(*end - end[-1], *other_end - other_end[-1]));
}

// The whole batch decides, so that all ranks agree: a layer that runs again repeats its
// all-reduces.
bool Workspace::ChooseLayout() {
  if (!plan_.recomputation) return false;
  double kept_bytes = 0;
  for (const int index : plan_.recomputation->kept) {
    const PlannedMatrix& matrix = plan_.matrices[index];
    const Extent& extent = extents_[ExtentOf(matrix.steps_from)];
    const int64_t rows = extent.rows + extent.place.others;
    kept_bytes += static_cast<double>(matrix.Rows(rows)) * static_cast<double>(matrix.Cols(rows)) *
                  static_cast<double>(SizeOf(matrix.buffer.dtype));
  }
  if (recomputes_ == (kept_bytes >= static_cast<double>(plan_.recomputation->least_bytes)))
    return false;
  recomputes_ = !recomputes_;
  // A large batch's capacity would not fit in memory without recomputation.
  for (Extent& extent : extents_) {
    std::swap(extent.capacity, extent.idle_capacity);
    std::swap(extent.capacity_for_others, extent.idle_capacity_for_others);
  }
  return true;
}

void Workspace::Allocate() {
  backend_.Wait();       // Earlier operations may still be using the old memory.
  live_ranges_.clear();  // If this throws, the next batch starts again.
  extents_[0].capacity = std::max(extents_[0].capacity, extents_[0].rows);
  extents_[0].capacity_for_others =
      std::max(extents_[0].capacity_for_others, extents_[0].place.others);
  for (const int source : sources_) {
    Extent& extent = extents_[ExtentOf(source)];
    const auto with_spare = [&](int64_t rows) {
      return graph_.node(source).is_data() ? WithSpareSteps(rows) : rows;
    };
    if (extent.rows > extent.capacity) extent.capacity = with_spare(extent.rows);
    if (!extent.fits()) extent.capacity_for_others = with_spare(extent.place.others);
    extent.offsets = backend_.NewMatrix(1, extents_[0].capacity + 1, DType::kInt32);
  }
  std::vector<LiveRange> ranges;
  for (const PlannedMatrix& matrix : plan_.matrices) {
    const Extent& extent = extents_[ExtentOf(matrix.steps_from)];
    const int64_t size = BytesOfPlanned(matrix, extent.capacity, extent.capacity_for_others);
    ranges.push_back(plan_.LiveRangeOf(ranges.size(), size, recomputes_));
  }
  if (const int64_t needed = PackArena(ranges); !arena_ || needed > arena_bytes_) {
    arena_ = nullptr;
    arena_ = backend_.Allocate(needed);
    arena_bytes_ = needed;
  }
  live_ranges_ = std::move(ranges);
}

Matrix Workspace::MatrixOf(int matrix) const {
  if (matrix == kNoMatrix) return {};
  const PlannedMatrix& planned = plan_.matrices[matrix];
  const Extent& extent = extents_[ExtentOf(planned.steps_from)];
  return {arena_.get() + live_ranges_[matrix].offset,
          planned.Rows(extent.rows, extent.place.others),
          planned.Cols(extent.rows, extent.place.others), planned.buffer.dtype, backend_.device()};
}

Argument Workspace::ArgumentOf(int node) const {
  Argument argument{MatrixOf(plan_.nodes[plan_.nodes[node].storage].value)};
  if (const int source = graph_.node(node).steps_from; source != kNoNode) {
    const Extent& extent = extents_[ExtentOf(source)];
    argument.offsets = extent.offsets.matrix.Columns(0, std::ssize(extent.host_offsets));
    argument.host_offsets = extent.host_offsets;
  }
  return argument;
}

}  // namespace paddle_lite
