#include "paddle_lite/model/model_writer.h"

#include <algorithm>
#include <bit>

#include "paddle_lite/config/config_file.h"
#include "paddle_lite/data/encoders/learned_tensors.h"
#include "paddle_lite/data/encoders/vocabulary.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/checksum.h"
#include "paddle_lite/model/model_file.h"
#include "paddle_lite/model/stored_weight.h"
#include "paddle_lite/model/weight_rounding.h"

namespace paddle_lite {
namespace {

struct FileLayout {
  NamedTensors tensors;  // In the file's order. Those that stand for a matrix have no data.
  std::string header;
};

// The largest power of two, up to a cache line, that divides the tensor's size in bytes. When
// tensors are written in descending order of this, each one starts at a multiple of its own,
// and a quantised weight comes before its scales.
int64_t AlignmentOf(const Tensor& tensor) {
  return int64_t{1} << std::countr_zero(static_cast<uint64_t>(tensor.bytes() | kAlignment));
}

NamedTensors ListTensors(const Graph& graph, std::span<const WeightFormat> formats,
                         const ModelExtras& extras) {
  NamedTensors tensors = extras.tensors;
  for (const auto& [name, matrix] : extras.matrices)
    tensors.emplace_back(name, Tensor{ElementType::kF32, {matrix.whole_size()}});
  for (const int input : graph.inputs())
    graph.node(input).encoder->SaveWithItems(graph.node(input).name() + ".", tensors);
  if (const std::optional<double>& threshold = graph.decision_threshold())
    SaveDoubles(kThresholdTensor, {&*threshold, 1}, tensors);
  if (const auto& [centers, novelties] = graph.familiarity(); !centers.empty()) {
    tensors.emplace_back(kCentersTensor, TensorOfFloats(centers, {std::ssize(centers)}));
    tensors.emplace_back(kNoveltiesTensor, TensorOfFloats(novelties, {std::ssize(novelties)}));
  }
  for (size_t i = 0; i < formats.size(); ++i) {
    if (graph.parameters()[i].declared->constant) continue;
    std::ranges::move(DescribeStoredWeight(graph.parameters()[i], formats[i]),
                      std::back_inserter(tensors));
  }
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const auto& named) { return AlignmentOf(named.second); });
  return tensors;
}

// A release that reads only earlier versions would misread the file.
int LowestFormatVersion(const NamedTensors& tensors, std::span<const WeightFormat> formats) {
  const auto has_tensor = [&](bool (*is_wanted)(std::string_view)) {
    return std::ranges::any_of(tensors, is_wanted, &NamedTensors::value_type::first);
  };
  if (has_tensor(IsNameRulesTensor)) return 4;
  if (std::ranges::any_of(formats,
                          [](WeightFormat format) { return InfoOf(format).is_quantized(); }))
    return 3;
  return has_tensor(IsWordRulesTensor) ? 2 : 1;
}

// Throws if loading would refuse the file.
FileLayout LayOutFile(const Graph& graph, std::span<const WeightFormat> formats,
                      const ModelExtras& extras) {
  const std::string config = StoredConfig(graph.config().proto());
  // The stored form has more lines and tokens than the user's, so it can pass a limit on its own.
  [[maybe_unused]] const ConfigFile parses_again(config, "the stored config");
  FileLayout layout{ListTensors(graph, formats, extras)};
  Metadata metadata = extras.metadata;
  metadata[kVersionKey] = std::to_string(LowestFormatVersion(layout.tensors, formats));
  metadata[kConfigKey] = config;
  metadata[kChecksumKey] = kBlankChecksum;
  layout.header = SafetensorsHeader(layout.tensors, metadata);
  int64_t file_bytes = std::ssize(layout.header);
  for (const auto& [name, tensor] : layout.tensors) file_bytes += tensor.bytes();
  for (int64_t total = 0; const GraphParameter& parameter : graph.parameters()) {
    if (parameter.declared->constant) CountComputedTensor(parameter, file_bytes, total);
  }
  return layout;
}

}  // namespace

void RequireLoadableOnceSaved(const Graph& graph, const ModelExtras& extras) {
  LayOutFile(graph, std::vector(graph.parameters().size(), WeightFormat::kFloat32), extras);
}

void WriteModelFile(const std::filesystem::path& path, const Graph& graph, const Weights& weights,
                    Backend& backend, Precision precision, const ModelExtras& extras) {
  const std::vector<WeightFormat> formats = ChooseFormats(graph, weights, backend, precision);
  const FileLayout layout =
      AtPlace(path.string() + ": not written, since it could not be loaded again",
              [&] { return LayOutFile(graph, formats, extras); });
  const RoundingGuide guide({graph, weights, backend, /*seed=*/1}, formats);
  std::map<std::string, size_t> parameters;
  for (size_t i = 0; i < formats.size(); ++i) parameters[graph.parameters()[i].name] = i;

  AtomicFile file(path);
  Checksum checksum;
  const auto append = [&](std::string_view bytes) {
    file.Append(bytes);
    checksum.Add(bytes);
  };
  append(layout.header);
  std::map<std::string, std::string> scales;  // Of the weights that have been written.
  const auto append_weight = [&](const std::string& name, size_t parameter) {
    const auto append_rows = [&](EncodedRows& rows) {
      append(BytesOf(rows.values()));
      if (!rows.scales().empty()) scales[name + kScalesSuffix] += BytesOf(rows.scales());
    };
    if (!weights.SliceOf(parameter)) {
      return EncodeWeight(weights[parameter], formats[parameter], backend, append_rows,
                          guide.FeedbackFor(parameter));
    }
    EncodedRows rows(formats[parameter], weights[parameter].cols());
    extras.gather(name, [&](std::span<const float> piece) {
      rows.Encode(piece, {});
      append_rows(rows);
    });
  };
  for (const auto& [name, tensor] : layout.tensors) {
    if (const auto extra = extras.matrices.find(name); extra != extras.matrices.end()) {
      // Optimizer state need not be finite: a squared gradient may overflow and do no harm.
      extra->second.slice
          ? extras.gather(name, [&](std::span<const float> piece) { append(BytesOf(piece)); })
          : DownloadInPieces(
                extra->second.values, backend,
                [&](int64_t, std::span<const float> piece) { append(BytesOf(piece)); });
    } else if (const auto found = scales.extract(name)) {
      append(found.mapped());
    } else if (!parameters.contains(name)) {
      append(tensor.view());
    } else {
      try {
        append_weight(name, parameters.at(name));
      } catch (const UnstorableValue& error) {
        Fail("{}: not written: \"{}\" {}", path.string(), name, error.what());
      }
    }
  }
  file.Patch(static_cast<int64_t>(FindChecksum(layout.header)), checksum.Digits());
  file.Commit();
}

}  // namespace paddle_lite
