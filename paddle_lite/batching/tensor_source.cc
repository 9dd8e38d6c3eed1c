#include "paddle_lite/batching/batch_source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/usable_memory.h"
#include "paddle_lite/batching/tensor_column.h"
#include "paddle_lite/io/array_file.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/io/safetensors.h"

namespace paddle_lite {
namespace {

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
