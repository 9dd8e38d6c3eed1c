#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "base/usable_memory.h"
#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/data/batch.h"
#include "paddle_lite/data/encoders/image_format.h"
#include "paddle_lite/io/array_file.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/io/tensor.h"
#include "paddle_lite/network/graph.h"

namespace paddle_lite {
namespace {

Shape WithoutUnitAxes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

// Calls body(index, value) for each element.
template <typename T, typename Body>
void ForEachTensorElement(const Tensor& tensor, const Body& body) {
  std::vector<T> piece(4096);
  for (int64_t first = 0; first < tensor.size(); first += std::ssize(piece)) {
    const int64_t count = std::min(std::ssize(piece), tensor.size() - first);
    tensor.Read(first, count, piece.data());
    for (int64_t i = 0; i < count; ++i) body(first + i, piece[i]);
  }
}

// One data layer's samples, in tensors from one file or several. They keep the files' dtype until
// a batch is made, so images take one byte per pixel.
class TensorColumn {
 public:
  struct Part {
    std::string file;
    Tensor values;
    std::optional<Tensor> lengths;  // For a sequence.
    float divisor = 1;
    // Append sets these two.
    std::vector<int64_t> offsets = {};  // For a sequence.
    int64_t end = 0;                    // The number of samples up to and including this part's.
  };

  explicit TensorColumn(const Node& node) : node_(&node) {
    if (node.config->data().has_image()) image_.emplace(node.config->data());
  }

  // Whether samples of the tensor, along its first axis, have the layer's shape.
  // A flat sample fits any shape of its size, but [4, 3] for [3, 4] is most likely a mistake.
  bool Fits(const Tensor& tensor) const {
    if (tensor.shape.empty()) return false;
    const Shape got = WithoutUnitAxes({tensor.shape.begin() + 1, tensor.shape.end()});
    const Shape expected = WithoutUnitAxes(node_->type().shape);
    return got == expected || (std::min(got.size(), expected.size()) == 1 &&
                               ElementCount(got) == ElementCount(expected));
  }

  // Checks the part's shape and every value.
  void Append(Part part, bool finite_only) {
    const ArgumentType& type = node_->type();
    Require(Fits(part.values),
            "{}: {}: expected {} of shape {} along the first axis, got a tensor of shape {}",
            part.file, node_->place, type.sequence ? "steps" : "samples", ToString(type.shape),
            ToString(part.values.shape));
    Require(!type.ids || !IsFloat(part.values.type),
            "{}: {}: expected integer ids such as I32 or I64, got {}", part.file, node_->place,
            ToString(part.values.type));
    if (type.sequence) part.offsets = ReadOffsets(part);
    part.end = samples() + (type.sequence ? std::ssize(part.offsets) - 1 : part.values.shape[0]);
    CheckValues(part, finite_only);
    parts_.push_back(std::move(part));
  }

  const Node& node() const { return *node_; }
  bool has_parts() const { return !parts_.empty(); }
  const std::string& last_file() const { return parts_.back().file; }
  int64_t samples() const { return parts_.empty() ? 0 : parts_.back().end; }

  int64_t StepsOf(int64_t sample) const { return Locate(sample).rows; }

  // Sizes `to` for these samples.
  void MakeRoom(std::span<const int64_t> samples, Column& to) const {
    const ArgumentType& type = node_->type();
    to.offsets.assign(type.sequence ? 1 : 0, 0);
    if (type.sequence) {
      for (const int64_t sample : samples) to.EndSequence(StepsOf(sample));
    }
    const int64_t size = (type.sequence ? to.offsets.back() : std::ssize(samples)) * type.width();
    to.ids.resize(type.ids ? size : 0);
    to.floats.resize(type.ids ? 0 : size);
  }

  // Fills in a part of those samples. Threads may copy different parts at once.
  void CopySamples(std::span<const int64_t> samples, Range part, Column& to) const {
    constexpr int64_t kSamplesAhead = 2;
    const ArgumentType& type = node_->type();
    const int64_t width = type.width();
    for (int64_t i = part.begin; i < part.end; ++i) {
      if (i + kSamplesAhead < part.end) PrefetchSample(samples[i + kSamplesAhead]);
      const Place place = Locate(samples[i]);
      const int64_t start = (type.sequence ? to.offsets[i] : i) * width;
      if (type.ids) {
        place.part.values.Read(place.first_row * width, place.rows * width, to.ids.data() + start);
        continue;
      }
      const std::span<float> values = std::span(to.floats).subspan(start, place.rows * width);
      place.part.values.Read(place.first_row * width, std::ssize(values), values.data());
      if (place.part.divisor == 1) continue;
      for (const float divisor = place.part.divisor; float& value : values) value /= divisor;
      if (image_) image_->Normalize(values);
    }
  }

 private:
  struct Place {
    const Part& part;
    int64_t first_row;
    int64_t rows;
  };

  Place Locate(int64_t sample) const {
    const auto part = std::ranges::upper_bound(parts_, sample, {}, &Part::end);
    if (part != parts_.begin()) sample -= std::prev(part)->end;
    if (!node_->type().sequence) return {*part, sample, 1};
    return {*part, part->offsets[sample], part->offsets[sample + 1] - part->offsets[sample]};
  }

  // Shuffling defeats the hardware prefetcher.
  void PrefetchSample(int64_t sample) const {
    constexpr int64_t kMostBytes = 1024;  // The hardware prefetcher takes over from there.
    const Place place = Locate(sample);
    if (place.part.values.file) return;
    const int64_t row_bytes = node_->type().width() * SizeOf(place.part.values.type);
    const char* start = place.part.values.data + place.first_row * row_bytes;
    for (int64_t at = 0; at < std::min(kMostBytes, place.rows * row_bytes); at += kAlignment)
      __builtin_prefetch(start + at, /*rw=*/0, /*locality=*/2);
  }

  std::vector<int64_t> ReadOffsets(const Part& part) const {
    const std::string name = node_->name() + ".lengths";
    Require(part.lengths && part.lengths->shape.size() == 1 && !IsFloat(part.lengths->type),
            "{}: {}: a sequence needs a tensor \"{}\" with one integer for each sample", part.file,
            node_->place, name);
    std::vector<int64_t> offsets(part.lengths->size() + 1, 0);
    part.lengths->Read(0, part.lengths->size(), offsets.data() + 1);
    const int64_t steps = part.values.shape[0];
    for (size_t i = 1; i < offsets.size(); ++i) {
      Require(offsets[i] >= 0 && offsets[i] <= steps - offsets[i - 1],
              "{}: sample {}: \"{}\" gives a length of {}, but {} of the {} steps are left",
              part.file, i - 1, name, offsets[i], steps - offsets[i - 1], steps);
      offsets[i] += offsets[i - 1];
    }
    Require(offsets.back() == steps, "{}: \"{}\" adds up to {}, but \"{}\" has {} steps", part.file,
            name, offsets.back(), node_->name(), steps);
    return offsets;
  }

  void CheckValues(const Part& part, bool finite_only) const {
    const ArgumentType& type = node_->type();
    const auto fail = [&](int64_t index, const std::string& problem) {
      Fail("{}: sample {}: {}: {}", part.file, SampleOfValue(type, part.offsets, index),
           node_->place, problem);
    };
    if (type.ids) {
      ForEachTensorElement<int64_t>(part.values, [&](int64_t index, int64_t id) {
        if (!type.Allows(id)) fail(index, type.ids->DescribeOutside(id));
      });
    } else if (finite_only && IsFloat(part.values.type)) {
      ForEachTensorElement<float>(part.values, [&](int64_t index, float value) {
        if (!std::isfinite(value))
          fail(index, fmt::format("expected a finite number, got {}", value));
      });
    }
  }

  const Node* node_;
  std::optional<ImageFormat> image_;
  std::vector<Part> parts_;
};

// How many bytes of .safetensors data are read into memory. Tensors beyond that stay on disk, where
// each sample costs a system call.
int64_t MemoryForTensors(const DataRequest& request) {
  const DataConfig& options = request.files.options.config;
  const int64_t configured = int64_t{options.buffer_mb()} << 20;
  if (options.has_buffer_mb() || request.once) return configured;
  return std::min(int64_t{1} << 30, UsableMemory() / 16);
}

class TensorSource : public IndexedSource {
 public:
  explicit TensorSource(const DataRequest& request)
      : IndexedSource(request.files.Name()),
        backend_(request.backend),
        memory_left_(MemoryForTensors(request)) {
    for (const int input : request.graph.inputs()) {
      columns_.emplace_back(request.graph.node(input));
      needed_.push_back(request.plan.nodes[input].needed);
    }
    for (const std::filesystem::path& path : request.files.paths) {
      if (FileEnding(path) == ".safetensors") {
        AddSafetensors(path, request.finite_only);
      } else if (FileEnding(path) == ".npy") {
        AddUnnamed({path.string(), ReadNpy(path)}, request.finite_only);
      } else {
        TensorColumn::Part part{path.string(), ReadIdx(path)};
        // In IDX, bytes with more than one axis are pixels, and a single axis of bytes is labels.
        if (part.values.type == ElementType::kU8 && part.values.shape.size() > 1)
          part.divisor = 255;
        AddUnnamed(part, request.finite_only);
      }
    }
    for (int64_t sample = 0, count = CountSamples(); sample < count; ++sample) {
      for (const LengthConstraint& constraint : request.plan.length_constraints)
        CheckLengths(constraint, sample);
      if (request.split.Takes(sample)) AddSample(sample);
    }
    RequireSamples(name(), samples(), request.split);
  }

  bool Next(int batch_size, Batch& batch) override {
    return NextDealt(batch_size, Deal::All(), batch) > 0;
  }

  int64_t NextDealt(int count, const Deal& deal, Batch& batch) override {
    const std::span<const int64_t> all = TakeNext(count);
    if (all.empty()) return 0;
    const Range own = deal.Own(std::ssize(all));
    deal.Mark(std::ssize(all), batch);
    batch.columns.resize(columns_.size());
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (!needed_[i]) continue;
      const TensorColumn& from = columns_[i];
      Gather(from, all.subspan(own.begin, own.size()), batch.columns[i]);
      if (!from.node().type().sequence) continue;
      deal.Mark(CountSteps(from, all.first(own.begin)), CountSteps(from, all), batch.columns[i]);
    }
    return std::ssize(all);
  }

 private:
  static int64_t CountSteps(const TensorColumn& column, std::span<const int64_t> samples) {
    int64_t steps = 0;
    for (const int64_t sample : samples) steps += column.StepsOf(sample);
    return steps;
  }

  void Gather(const TensorColumn& from, std::span<const int64_t> samples, Column& to) const {
    from.MakeRoom(samples, to);
    const auto copy = [&](Range part) { from.CopySamples(samples, part, to); };
    if (backend_ == nullptr) return copy({0, std::ssize(samples)});
    backend_->SplitHostWork(std::ssize(samples), 2 * std::ssize(to.floats), std::cref(copy));
  }

  Tensor InMemoryIfItFits(const Tensor& tensor) {
    if (tensor.bytes() > memory_left_) return tensor;
    memory_left_ -= tensor.bytes();
    return tensor.InMemory();
  }

  void AddSafetensors(const std::filesystem::path& path, bool finite_only) {
    const Safetensors file = Safetensors::OpenOnDisk(path);
    for (const std::string& name : file.Names()) tensor_names_.push_back(name);
    for (size_t i = 0; i < columns_.size(); ++i) {
      const std::string& name = columns_[i].node().name();
      if (!needed_[i] || !file.tensors.contains(name)) continue;
      TensorColumn::Part part{file.path, InMemoryIfItFits(file.tensors.at(name))};
      if (file.tensors.contains(name + ".lengths"))
        part.lengths = file.tensors.at(name + ".lengths").InMemory();
      columns_[i].Append(std::move(part), finite_only);
    }
  }

  // IDX and .npy files have no tensor names. Each goes to the next data layer, in the config's
  // order, whose shape and type it fits.
  void AddUnnamed(const TensorColumn::Part& part, bool finite_only) {
    const Tensor& tensor = part.values;
    std::vector<std::string> expected;
    for (size_t tried = 0; tried < columns_.size(); ++tried) {
      const size_t i = next_unnamed_++ % columns_.size();
      const Node& node = columns_[i].node();
      expected.push_back(fmt::format("\"{}\" is {}", node.name(), ToString(node.type())));
      if (!columns_[i].Fits(tensor) || (node.type().ids && IsFloat(tensor.type))) continue;
      if (needed_[i]) columns_[i].Append(part, finite_only);
      return;
    }
    Fail("{}: its {} samples of shape {} fit no data layer (ids have to be integers): {}",
         part.file, ToString(tensor.type), ToString(std::span(tensor.shape).subspan(1)),
         fmt::join(expected, ", "));
  }

  void CheckLengths(const LengthConstraint& constraint, int64_t sample) const {
    const int64_t first = columns_[constraint.first->column].StepsOf(sample);
    const int64_t second = columns_[constraint.second->column].StepsOf(sample);
    if (first == second) return;
    Fail("{}: sample {}: {}: {}", name(), sample, constraint.node->place,
         constraint.DescribeMismatch(first, second));
  }

  int64_t CountSamples() const {
    const TensorColumn* first = nullptr;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (!needed_[i]) continue;
      const TensorColumn& column = columns_[i];
      const std::string& layer = column.node().name();
      Require(column.has_parts(), "{}: there is no data for {}{}", name(), column.node().place,
              tensor_names_.empty() ? "; give a file for each data layer, as in images,labels"
                                    : fmt::format(": no tensor has its name. There are: {}",
                                                  fmt::join(tensor_names_, ", ")));
      if (first == nullptr) first = &column;
      Require(column.samples() == first->samples(),
              "{}: \"{}\" has {} samples, but \"{}\" in {} has {}", column.last_file(), layer,
              column.samples(), first->node().name(), first->last_file(), first->samples());
    }
    return first == nullptr ? 0 : first->samples();
  }

  std::vector<TensorColumn> columns_;
  std::vector<bool> needed_;
  Backend* backend_;
  int64_t memory_left_;
  std::vector<std::string> tensor_names_;
  size_t next_unnamed_ = 0;
};

}  // namespace

std::unique_ptr<BatchSource> OpenTensors(const DataRequest& request) {
  return std::make_unique<TensorSource>(request);
}

}  // namespace paddle_lite
