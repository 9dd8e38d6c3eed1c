#include "paddle_lite/model/weight_loading.h"

#include <algorithm>
#include <atomic>

#include "base/suggestion.h"
#include "math/thread_pool.h"
#include "paddle_lite/io/random_access_file.h"
#include "paddle_lite/model/backends.h"

namespace paddle_lite {
namespace {

struct WeightToLoad {
  int64_t Bytes() const {
    return RoundUp(packing ? packing->Bytes(declared->rows(), declared->cols())
                           : ElementCount(declared->shape) * SizeOf(DType::kFloat32),
                   kAlignment);
  }
  Matrix At(void* data, Device device) const {
    return packing ? Matrix(data, declared->rows(), declared->cols(), *packing, device)
                   : Matrix(data, declared->rows(), declared->cols(), DType::kFloat32, device);
  }

  size_t parameter;
  const Parameter* declared;
  StoredWeight stored;
  std::optional<Packing> packing;  // Absent for a plain float32 matrix.
};

std::optional<Packing> ChoosePacking(const GraphParameter& parameter, const StoredWeight& stored,
                                     const Backend& backend) {
  if (parameter.use != WeightUse::kPackable || !stored.can_be_packed()) return std::nullopt;
  if (parameter.only_looked_up) {
    if (stored.format() == WeightFormat::kFloat32) return std::nullopt;
    return Packing{stored.format(), /*panel_rows=*/1};
  }
  if (backend.device() == Device::kCpu) return Packing{stored.format()};
  // cuBLAS would need any other weight unpacked for each product.
  const Packing rows{stored.format(), /*panel_rows=*/1};
  return backend.multiplies_in_bf16() && rows.IsPlainBf16() ? std::optional(rows) : std::nullopt;
}

void LoadOneWeight(const WeightToLoad& weight, const Matrix& to, Backend& backend) {
  if (!to.is_packed() || to.device() == Device::kCpu) return weight.stored.CopyTo(to, backend);
  std::vector<std::byte> host(to.bytes());
  weight.stored.CopyTo(weight.At(host.data(), Device::kCpu), backend);
  backend.Upload(host, to);
}

// The weights share one block, since each block of some size is rounded up to whole huge pages.
void LoadIntoOneBlock(const std::vector<WeightToLoad>& all, Backend& backend, int threads,
                      Weights& weights) {
  constexpr int64_t kLeastBytesOfThread = 8 << 20;
  int64_t bytes = 0;
  for (const WeightToLoad& weight : all) bytes += weight.Bytes();
  if (bytes == 0) return;
  const Memory block = backend.Allocate(bytes);
  std::byte* unused = block.get();
  for (const WeightToLoad& weight : all) {
    weights.Replace(weight.parameter, {block, weight.At(unused, backend.device())});
    unused += weight.Bytes();
  }
  // Copying to the CPU uses no state of its back end, so several threads may do it at once.
  const int64_t most_tasks = backend.device() == Device::kCpu ? std::min(threads, kMaxThreads) : 1;
  const auto tasks = static_cast<int>(std::min(bytes / kLeastBytesOfThread + 1, most_tasks));
  std::atomic<size_t> next = 0;
  ThreadPool(tasks).Run(tasks, [&](int /*task*/) {
    for (size_t i = next++; i < all.size(); i = next++)
      LoadOneWeight(all[i], weights[all[i].parameter], backend);
  });
}

// The name that torch.nn.utils.parametrizations.weight_norm gives to weight_g or weight_v. Any
// other name is returned unchanged.
std::string ParametrizedName(const std::string& name) {
  if (!name.ends_with(".weight_g") && !name.ends_with(".weight_v")) return name;
  return fmt::format("{}.parametrizations.weight.original{}", name.substr(0, name.rfind('.')),
                     name.back() == 'g' ? 0 : 1);
}

bool HasGrown(const Shape& before, const Shape& now, const GrownCounts& grown) {
  return !before.empty() && before.size() == now.size() && grown.contains({before[0], now[0]}) &&
         std::equal(before.begin() + 1, before.end(), now.begin() + 1);
}

}  // namespace

std::optional<StoredWeight> FindStoredWeight(const ModelFile& file, const Graph& graph,
                                             size_t parameter, bool required,
                                             const GrownCounts& grown) {
  const GraphParameter& wanted = graph.parameters()[parameter];
  const Parameter& declared = *wanted.declared;
  if (declared.constant) return std::nullopt;
  const auto found = file.contents().tensors.find(
      file.contents().tensors.contains(wanted.name) ? wanted.name : ParametrizedName(wanted.name));
  if (found == file.contents().tensors.end()) {
    // A loss's running statistics affect no prediction, and PyTorch's weights do not have them.
    if (!required || (declared.statistic && graph.node(wanted.owner).is_loss()))
      return std::nullopt;
    std::set<std::string_view> expected;
    for (const GraphParameter& each : graph.parameters()) expected.insert(each.name);
    std::vector<std::string> others = file.contents().Names();
    std::erase_if(others, [&](const std::string& name) { return expected.contains(name); });
    Fail("{}: expected a tensor \"{}\" of shape {}, but there is none{}", file.contents().path,
         wanted.name, ToString(declared.shape), Suggest(wanted.name, others));
  }
  StoredWeight stored(file.contents(), found->first, declared);
  if (stored.shape() == declared.shape) return stored;
  // Statistics that were kept for a smaller vocabulary are reset.
  if (declared.statistic && !grown.empty()) return std::nullopt;
  Require(HasGrown(stored.shape(), declared.shape, grown),
          "{}: tensor \"{}\" should be floats of shape {}, got {} of shape {}",
          file.contents().path, stored.name(), ToString(declared.shape),
          ToString(found->second.type), ToString(stored.shape()));
  return stored;
}

LoadReport LoadWeights(const ModelFile& file, const Network& network, Weights& weights, bool strict,
                       const GrownCounts& grown) {
  const Graph& graph = network.graph;
  LoadReport report;
  const std::vector<std::string> names = file.contents().Names();
  std::set<std::string> unused(names.begin(), names.end());
  for (size_t i = 0; i < graph.parameters().size(); ++i) {
    const GraphParameter& parameter = graph.parameters()[i];
    if (const std::optional<StoredWeight> stored =
            FindStoredWeight(file, graph, i, strict, grown)) {
      if (stored->shape() != parameter.declared->shape) {
        weights.Initialize(graph, i, network.backend, network.seed);
        report.grown.push_back({parameter.name, stored->shape()[0], parameter.declared->shape[0]});
      }
      if (!weights[i].is_packed()) stored->CopyTo(weights[i], network.backend, weights.SliceOf(i));
      report.loaded.push_back(parameter.name);
      unused.erase(stored->name());
      unused.erase(stored->name() + kScalesSuffix);
    } else {
      if (!parameter.declared->constant) report.left.push_back(parameter.name);
      weights.Initialize(graph, i, network.backend, network.seed);
    }
  }
  for (const int input : graph.inputs()) {
    const std::string prefix = graph.node(input).name() + ".";
    for (const char* part : {"item_ids", "item_floats", "item_offsets"})
      unused.erase(prefix + part);
    const DataLayerConfig& data = graph.node(input).config->data();
    if (!graph.node(input).encoder->learns() && !data.has_text() && !data.has_category() &&
        !data.has_words())
      continue;
    for (auto name = unused.lower_bound(prefix); name != unused.end() && name->starts_with(prefix);
         name = unused.erase(name)) {
      report.loaded.push_back(*name);
    }
  }
  for (const char* made_anew : {kThresholdTensor, kCentersTensor, kNoveltiesTensor})
    unused.erase(made_anew);
  report.unused.assign(unused.begin(), unused.end());
  return report;
}

Weights ServeWeights(const ModelFile& file, const Graph& graph, Backend& backend,
                     const RunOptions& run) {
  const Safetensors& contents = file.contents();
  const int64_t file_bytes = contents.file ? contents.file->size() : std::ssize(contents.bytes);
  int64_t computed_bytes = 0;
  std::vector<WeightToLoad> stored_weights;
  std::vector<size_t> computed;
  for (size_t i = 0; i < graph.parameters().size(); ++i) {
    const GraphParameter& parameter = graph.parameters()[i];
    if (const auto stored = FindStoredWeight(file, graph, i, /*required=*/true)) {
      stored_weights.push_back(
          {i, parameter.declared, *stored, ChoosePacking(parameter, *stored, backend)});
      continue;
    }
    AtPlace(contents.path, [&] { CountComputedTensor(parameter, file_bytes, computed_bytes); });
    computed.push_back(i);
  }
  Weights weights(graph.parameters().size());
  LoadIntoOneBlock(stored_weights, backend, ThreadCount(run), weights);
  for (const size_t i : computed) weights.Replace(i, NewMatrixLike(graph.parameters()[i], backend));
  // These come last, because an initialiser may read its layer's other parameters.
  for (const size_t i : computed) weights.Initialize(graph, i, backend, run.seed);
  return weights;
}

void PackFrozenWeights(const ModelFile& file, const Network& network, Weights& weights,
                       const GrownCounts& grown) {
  std::vector<WeightToLoad> frozen;
  for (size_t i = 0; i < network.graph.parameters().size(); ++i) {
    const GraphParameter& parameter = network.graph.parameters()[i];
    if (parameter.trainable) continue;
    const auto stored = FindStoredWeight(file, network.graph, i, /*required=*/false, grown);
    if (!stored || stored->shape() != parameter.declared->shape) continue;
    if (const auto packing = ChoosePacking(parameter, *stored, network.backend))
      frozen.push_back({i, parameter.declared, *stored, packing});
  }
  LoadIntoOneBlock(frozen, network.backend, /*threads=*/1, weights);
}

}  // namespace paddle_lite
