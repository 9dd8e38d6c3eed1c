#include "paddle_lite/model/model_writer.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "math/half.h"
#include "paddle_lite/config/config_file.h"
#include "paddle_lite/data/encoders/word_rules_tensor.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/checksum.h"

namespace paddle_lite {
namespace {

struct FileLayout {
  NamedTensors tensors;  // In the file's order. Those that stand for a matrix have no data.
  std::string header;
};

// The largest power of two, up to a cache line, that divides the tensor's size in bytes. When
// tensors are written in descending order of this, each one starts at a multiple of its own.
int64_t AlignmentOf(const Tensor& tensor) {
  return int64_t{1} << std::countr_zero(static_cast<uint64_t>(tensor.bytes() | kAlignment));
}

NamedTensors ListTensors(const Graph& graph, Precision precision, const ModelExtras& extras) {
  NamedTensors tensors = extras.tensors;
  for (const auto& [name, matrix] : extras.matrices)
    tensors.emplace_back(name, Tensor{ElementType::kF32, {matrix.size()}});
  for (const int input : graph.inputs())
    graph.node(input).encoder->Save(graph.node(input).name() + ".", tensors);
  for (const GraphParameter& parameter : graph.parameters()) {
    if (parameter.declared->constant) continue;
    // Running statistics stay float32: they are small tensors, and may exceed float16's range.
    const bool is_half = precision == Precision::kFloat16 && !parameter.declared->statistic;
    tensors.emplace_back(parameter.name, Tensor{is_half ? ElementType::kF16 : ElementType::kF32,
                                                parameter.declared->shape});
  }
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const auto& named) { return AlignmentOf(named.second); });
  return tensors;
}

// Throws if loading would refuse the file.
FileLayout LayOutFile(const Graph& graph, Precision precision, const ModelExtras& extras) {
  const std::string config = StoredConfig(graph.config().proto());
  // The stored form has more lines and tokens than the user's, so it can pass a limit on its own.
  [[maybe_unused]] const ConfigFile parses_again(config, "the stored config");
  FileLayout layout{ListTensors(graph, precision, extras)};
  const bool has_word_rules =
      std::ranges::any_of(layout.tensors, IsWordRulesTensor, &NamedTensors::value_type::first);
  layout.header = SafetensorsHeader(
      layout.tensors, {{kVersionKey, std::to_string(has_word_rules ? kFormatVersion : 1)},
                       {kConfigKey, config},
                       {kChecksumKey, std::string(kBlankChecksum)}});
  int64_t file_bytes = std::ssize(layout.header);
  for (const auto& [name, tensor] : layout.tensors) file_bytes += tensor.bytes();
  ComputedTensorBudget budget(file_bytes);
  for (const GraphParameter& parameter : graph.parameters()) {
    if (parameter.declared->constant) budget.Spend(parameter);
  }
  return layout;
}

template <typename T>
std::string_view BytesOfElements(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

// The bytes that the file gets for some of a parameter's values. They may point into `halves`.
std::string_view StoredBytes(const std::filesystem::path& path,
                             const NamedTensors::value_type& named, std::span<const float> values,
                             std::vector<Half>& halves) {
  Require(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }),
          "{}: not written: \"{}\" holds NaN or infinity; try a lower learning_rate", path.native(),
          named.first);
  if (named.second.type == ElementType::kF32) return BytesOfElements(values);
  halves.clear();
  for (const float value : values) {
    Require(std::isfinite(static_cast<float>(halves.emplace_back(value))),
            "{}: not written: \"{}\" holds {}, and the largest float16 is 65504", path.native(),
            named.first, value);
  }
  return BytesOfElements<Half>(halves);
}

}  // namespace

void RequireLoadableOnceSaved(const Graph& graph, const ModelExtras& extras) {
  LayOutFile(graph, Precision::kFloat32, extras);
}

void WriteModelFile(const std::filesystem::path& path, const Graph& graph, const Weights& weights,
                    Backend& backend, Precision precision, const ModelExtras& extras) {
  FileLayout layout;
  try {
    layout = LayOutFile(graph, precision, extras);
  } catch (const Error& error) {
    Fail("{}: not written, since it could not be loaded again: {}", path.string(), error.what());
  }
  NamedMatrices matrices = extras.matrices;
  for (size_t i = 0; i < graph.parameters().size(); ++i)
    matrices[graph.parameters()[i].name] = weights[i];

  AtomicFile file(path);
  Checksum checksum;
  const auto append = [&](std::string_view bytes) {
    file.Append(bytes);
    checksum.Add(bytes);
  };
  append(layout.header);
  std::vector<Half> halves;
  for (const auto& named : layout.tensors) {
    if (!matrices.contains(named.first)) {
      append({named.second.data, static_cast<size_t>(named.second.bytes())});
      continue;
    }
    // Optimizer state need not be finite: a squared gradient may overflow and do no harm.
    const bool is_extra = extras.matrices.contains(named.first);
    DownloadInPieces(matrices[named.first], backend, [&](int64_t, std::span<const float> piece) {
      append(is_extra ? BytesOfElements(piece) : StoredBytes(path, named, piece, halves));
    });
  }
  file.Patch(static_cast<int64_t>(FindChecksum(layout.header)), checksum.Digits());
  file.Commit();
}

}  // namespace paddle_lite
