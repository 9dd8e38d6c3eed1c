#include "paddle_lite/model/served_weights.h"

#include <vector>

#include "paddle_lite/io/random_access_file.h"
#include "paddle_lite/model/backends.h"
#include "paddle_lite/model/weight_loading.h"

namespace paddle_lite {
namespace {

// Where one parameter's values come from.
struct WeightSource {
  const Tensor* tensor = nullptr;  // Null if they are computed.
  DType dtype = DType::kFloat32;
  bool is_usable_in_place = false;
};

// For each parameter: whether every layer that uses it can read float16.
std::vector<bool> FindFloat16Readable(const Graph& graph) {
  std::vector<bool> readable(graph.parameters().size(), true);
  for (const Node& node : graph.nodes()) {
    if (node.traits.reads_float16) continue;
    for (const int parameter : node.parameters) readable[parameter] = false;
  }
  return readable;
}

// A small tensor that does not start on a cache line is copied to one that does, which is faster.
bool IsUsableInPlace(const Tensor& tensor, DType dtype, Device device) {
  constexpr int64_t kLargeTensorBytes = 4 << 20;
  const int64_t alignment = tensor.bytes() >= kLargeTensorBytes ? SizeOf(dtype) : kAlignment;
  return tensor.owner && device == Device::kCpu &&
         tensor.type == (dtype == DType::kFloat16 ? ElementType::kF16 : ElementType::kF32) &&
         reinterpret_cast<uintptr_t>(tensor.data) % alignment == 0;
}

std::vector<WeightSource> FindWeightSources(const ModelFile& file, const Graph& graph,
                                            Device device) {
  const Safetensors& contents = file.contents();
  const std::vector<bool> float16_readable = FindFloat16Readable(graph);
  ComputedTensorBudget budget(contents.file ? contents.file->size() : std::ssize(contents.bytes));
  std::vector<WeightSource> sources(graph.parameters().size());
  for (size_t i = 0; i < sources.size(); ++i) {
    if (const auto name = FindParameterTensor(file, graph, i, /*required=*/true)) {
      const Tensor& tensor = contents.tensors.at(*name);
      const DType dtype = tensor.type == ElementType::kF16 && float16_readable[i] ? DType::kFloat16
                                                                                  : DType::kFloat32;
      sources[i] = {&tensor, dtype, IsUsableInPlace(tensor, dtype, device)};
      continue;
    }
    try {
      budget.Spend(graph.parameters()[i]);
    } catch (const Error& error) {
      Fail("{}: {}", contents.path, error.what());
    }
  }
  return sources;
}

// Using one tensor in place keeps the whole file in memory. That pays only if little of the file is
// anything else, such as a checkpoint's optimizer state or tensors that have to be converted.
bool IsMostOfFile(int64_t bytes, int64_t file_bytes) { return bytes >= file_bytes / 10 * 9; }

bool ShouldKeepFileInMemory(const Safetensors& file, const std::vector<WeightSource>& sources) {
  int64_t used = 0;
  for (const WeightSource& source : sources)
    used += source.is_usable_in_place ? source.tensor->bytes() : 0;
  return IsMostOfFile(used, std::ssize(file.bytes));
}

}  // namespace

ModelFile OpenForServing(const std::filesystem::path& path, const RunOptions& run) {
  Safetensors file = Safetensors::OpenOnDisk(path);
  int64_t usable = 0;
  for (const auto& [name, tensor] : file.tensors) {
    const bool needs_no_conversion =
        tensor.type == ElementType::kF32 || tensor.type == ElementType::kF16;
    if (needs_no_conversion && !BelongsToCheckpoint(name)) usable += tensor.bytes();
  }
  if (run.use_gpu || !IsMostOfFile(usable, file.file->size())) return ModelFile(std::move(file));
  return ModelFile(std::move(file).InMemory(ThreadCount(run)));
}

Weights ServeWeights(const ModelFile& file, const Graph& graph, Backend& backend, uint64_t seed) {
  const std::vector<WeightSource> sources = FindWeightSources(file, graph, backend.device());
  const bool keeps_file = ShouldKeepFileInMemory(file.contents(), sources);
  Weights weights;
  for (size_t i = 0; i < sources.size(); ++i) {
    const GraphParameter& parameter = graph.parameters()[i];
    const WeightSource& source = sources[i];
    if (keeps_file && source.is_usable_in_place) {
      auto* data = reinterpret_cast<std::byte*>(const_cast<char*>(source.tensor->data));
      weights.Append({Memory(source.tensor->owner, data),
                      Matrix(data, parameter.declared->rows(), parameter.declared->cols(),
                             source.dtype, Device::kCpu)});
    } else {
      weights.Append(NewMatrixLike(parameter, backend, source.dtype));
      if (source.tensor != nullptr) CopyTensor(*source.tensor, weights[i], backend);
    }
  }
  // These come last, because an initialiser may read its layer's other parameters.
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].tensor == nullptr) weights.Initialize(graph, i, backend, seed);
  }
  return weights;
}

}  // namespace paddle_lite
