#include "paddle_lite/model/model_file.h"

#include <google/protobuf/text_format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "layers/traits.h"
#include "math/half.h"
#include "math/suggestion.h"
#include "math/usable_memory.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/checksum.h"
#include "paddle_lite/io/limits.h"

namespace paddle_lite {
namespace {

constexpr const char* kVersionKey = "paddle_lite.format_version";
constexpr const char* kConfigKey = "paddle_lite.config";
constexpr const char* kChecksumKey = "paddle_lite.checksum";
// The checksum covers the whole file, with these in its own place.
constexpr std::string_view kBlankChecksum = "0000000000000000";

// Where the checksum's digits start; past the end if there are none.
size_t FindChecksum(std::string_view bytes) {
  const std::string lead = fmt::format("\"{}\":\"", kChecksumKey);
  return std::min(bytes.find(lead), bytes.size()) + lead.size();
}

bool ChecksumHolds(std::string_view bytes) {
  const size_t at = FindChecksum(bytes);
  if (at + kBlankChecksum.size() > bytes.size()) return false;
  Checksum checksum;
  checksum.Add(bytes.substr(0, at));
  checksum.Add(kBlankChecksum);
  checksum.Add(bytes.substr(at + kBlankChecksum.size()));
  return bytes.substr(at).starts_with(checksum.Digits());
}

// The largest power of two, up to a cache line, that divides the tensor's bytes. Written in falling
// order of this, each tensor starts at a multiple of it.
int64_t AlignmentOf(const Tensor& tensor) {
  return int64_t{1} << std::countr_zero(static_cast<uint64_t>(tensor.bytes() | kAlignment));
}

std::string_view BytesOfFloats(std::span<const float> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

// The bytes that a file holds for `values`. They may view `halves`.
std::string_view StoredBytes(const std::filesystem::path& path,
                             const NamedTensors::value_type& named, std::span<const float> values,
                             std::vector<Half>& halves) {
  Require(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }),
          "{}: not written: \"{}\" holds NaN or infinity; try a lower learning_rate", path.native(),
          named.first);
  if (named.second.type == ElementType::kF32) return BytesOfFloats(values);
  halves.clear();
  for (const float value : values) {
    Require(std::isfinite(static_cast<float>(halves.emplace_back(value))),
            "{}: not written: \"{}\" holds {}, and float16 ends at 65504", path.native(),
            named.first, value);
  }
  return {reinterpret_cast<const char*>(halves.data()), halves.size() * sizeof(Half)};
}

// For each parameter: whether every layer that uses it can read float16.
std::vector<bool> FindFloat16Readable(const Graph& graph) {
  std::vector<bool> readable(graph.parameters().size(), true);
  for (const Node& node : graph.nodes()) {
    if (node.traits.reads_float16) continue;
    for (const int parameter : node.parameters) readable[parameter] = false;
  }
  return readable;
}

// A small tensor is copied: that takes no time, and puts it on cache lines and huge pages.
bool CanStayMapped(const Tensor& tensor, DType dtype, Device device) {
  constexpr int64_t kLeastMappedBytes = 4 << 20;
  return tensor.owner && device == Device::kCpu && tensor.bytes() >= kLeastMappedBytes &&
         tensor.type == (dtype == DType::kFloat16 ? ElementType::kF16 : ElementType::kF32) &&
         reinterpret_cast<uintptr_t>(tensor.data) % SizeOf(dtype) == 0;
}

// Words and names may come from another column than before. Means belong to their columns.
std::string MeaningOf(DataLayerConfig data) {
  const auto forget_columns = [](auto* block) {
    block->clear_column();
    block->clear_position();
  };
  if (data.has_text()) forget_columns(data.mutable_text());
  if (data.has_category()) forget_columns(data.mutable_category());
  if (data.has_label()) forget_columns(data.mutable_label());
  return data.ShortDebugString();
}

void RequireSameMeaning(const DataLayerConfig& stored, const DataLayerConfig& given) {
  Require(MeaningOf(stored) == MeaningOf(given),
          "the model learned it as `{}`, but the config has `{}`; to learn it anew, give the layer "
          "another name",
          stored.ShortDebugString(), given.ShortDebugString());
}

// The name under which PyTorch's newer weight_norm keeps g or v; any other name is unchanged.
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

std::string StoredConfig(TrainerConfig config) {
  // Where the data lay means nothing on another machine, nor how often the run was saved.
  if (config.has_train_data()) config.mutable_train_data()->clear_path();
  if (config.has_test_data()) config.mutable_test_data()->clear_path();
  config.clear_checkpoint();
  google::protobuf::TextFormat::Printer printer;
  printer.SetUseShortRepeatedPrimitives(true);  // A long list then stays within the limits.
  std::string text;
  printer.PrintToString(config, &text);
  return text;
}

void CopyTensor(const Tensor& tensor, const Matrix& to, Backend& backend) {
  if (to.dtype() == DType::kFloat16)
    return backend.Upload(std::as_bytes(std::span(tensor.data, tensor.bytes())), to);
  std::vector<float> host;
  ForEachPiece(to.InRowsOf(to.size()).Columns(0, tensor.size()),
               [&](int64_t first, const Matrix& piece) {
                 host.resize(piece.size());
                 tensor.Read(first, piece.size(), host.data());
                 backend.Upload(host, piece);
               });
}

void WriteModelFile(const std::filesystem::path& path, const Graph& graph, const Weights& weights,
                    Backend& backend, Precision precision, const ModelExtras& extras) {
  NamedTensors tensors = extras.tensors;
  NamedMatrices values = extras.matrices;
  for (const auto& [name, matrix] : extras.matrices)
    tensors.emplace_back(name, Tensor{ElementType::kF32, {matrix.size()}});
  for (const int input : graph.inputs())
    graph.node(input).encoder->Save(graph.node(input).name() + ".", tensors);
  for (size_t i = 0; i < graph.parameters().size(); ++i) {
    const GraphParameter& parameter = graph.parameters()[i];
    if (parameter.declared->constant) continue;
    // Counts and variances are few, and may lie outside float16's range.
    const bool is_narrow = precision == Precision::kFloat16 && !parameter.declared->statistic;
    tensors.emplace_back(parameter.name, Tensor{is_narrow ? ElementType::kF16 : ElementType::kF32,
                                                parameter.declared->shape});
    values[parameter.name] = weights[i];
  }
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const auto& named) { return AlignmentOf(named.second); });
  const std::string header =
      SafetensorsHeader(tensors, {{kVersionKey, std::to_string(kFormatVersion)},
                                  {kConfigKey, StoredConfig(graph.config().proto())},
                                  {kChecksumKey, std::string(kBlankChecksum)}});
  AtomicFile file(path);
  Checksum checksum;
  const auto append = [&](std::string_view bytes) {
    file.Append(bytes);
    checksum.Add(bytes);
  };
  append(header);
  std::vector<Half> halves;
  for (const auto& named : tensors) {
    if (!values.contains(named.first)) {
      append({named.second.data, static_cast<size_t>(named.second.bytes())});
      continue;
    }
    DownloadInPieces(values[named.first], backend, [&](int64_t, std::span<const float> piece) {
      // An optimizer's squares may overflow and do no harm.
      append(extras.matrices.contains(named.first) ? BytesOfFloats(piece)
                                                   : StoredBytes(path, named, piece, halves));
    });
  }
  file.Patch(static_cast<int64_t>(FindChecksum(header)), checksum.Digits());
  file.Commit();
}

ModelFile ModelFile::Of(const Graph& graph, const Weights& weights, Backend& backend) {
  NamedTensors tensors;
  for (const int input : graph.inputs())
    graph.node(input).encoder->Save(graph.node(input).name() + ".", tensors);
  for (size_t i = 0; i < graph.parameters().size(); ++i) {
    const GraphParameter& parameter = graph.parameters()[i];
    if (parameter.declared->constant) continue;
    const auto bytes = std::make_shared<std::string>();
    DownloadInPieces(weights[i], backend, [&](int64_t, std::span<const float> piece) {
      *bytes += BytesOfFloats(piece);
    });
    tensors.emplace_back(
        parameter.name, Tensor{ElementType::kF32, parameter.declared->shape, bytes->data(), bytes});
  }
  return ModelFile(Safetensors{.path = "the model",
                               .metadata = {{kConfigKey, StoredConfig(graph.config().proto())}},
                               .tensors = {tensors.begin(), tensors.end()}});
}

ModelFile::ModelFile(Safetensors file) : file_(std::move(file)) {
  // Either key marks the file as ours, so that damage to one cannot pass it off as bare weights.
  const auto version = file_.metadata.find(kVersionKey);
  if (version == file_.metadata.end() && !file_.metadata.contains(kChecksumKey)) return;
  if (version != file_.metadata.end()) {
    Require(version->second == std::to_string(kFormatVersion),
            "{}: the file has format version {}, and this paddle_lite reads version {}; use a "
            "newer one",
            file_.path, version->second, kFormatVersion);
  }
  Require(ChecksumHolds(file_.bytes),
          "{}: the file is damaged, or was edited: its checksum does not match", file_.path);
}

bool ModelFile::has_config() const { return file_.metadata.contains(kConfigKey); }

std::shared_ptr<const ConfigFile> ModelFile::ReadConfig() const {
  const auto config = file_.metadata.find(kConfigKey);
  Require(config != file_.metadata.end(),
          "{}: the file holds bare weights, so it needs a config (--config)", file_.path);
  return std::make_shared<ConfigFile>(config->second, file_.path + " (stored config)");
}

bool ModelFile::HasLearned(const std::string& layer) const {
  const auto next = file_.tensors.lower_bound(layer + ".");
  return next != file_.tensors.end() && next->first.starts_with(layer + ".");
}

const DataLayerConfig* ModelFile::FindStoredData(const std::string& layer) const {
  if (stored_data_.empty()) {
    const std::shared_ptr<const ConfigFile> config = ReadConfig();
    for (const LayerConfig& stored : config->proto().model().layer())
      stored_data_.emplace(stored.name(), stored.data());
  }
  const auto found = stored_data_.find(layer);
  return found == stored_data_.end() ? nullptr : &found->second;
}

void ModelFile::LoadLearned(const LayerConfig& layer, Encoder& encoder) const {
  try {
    if (encoder.learns() && has_config()) {
      if (const DataLayerConfig* stored = FindStoredData(layer.name()))
        RequireSameMeaning(*stored, layer.data());
    }
    encoder.Load(layer.name() + ".", file_);
  } catch (const Error& error) {
    Fail("{}: layer \"{}\" (data): {}", file_.path, layer.name(), error.what());
  }
}

Encoders ModelFile::LoadEncoders(const ConfigFile& config) const {
  Encoders encoders = MakeEncoders(config);
  for (const LayerConfig& layer : config.proto().model().layer()) {
    if (TraitsOf(layer).is_data) LoadLearned(layer, *encoders.at(layer.name()));
  }
  return encoders;
}

std::optional<std::string> ModelFile::FindTensor(const Graph& graph, size_t parameter,
                                                 bool required, const GrownCounts& grown) const {
  const GraphParameter& wanted = graph.parameters()[parameter];
  const Parameter& declared = *wanted.declared;
  if (declared.constant) return std::nullopt;
  const auto found = file_.tensors.find(
      file_.tensors.contains(wanted.name) ? wanted.name : ParametrizedName(wanted.name));
  if (found == file_.tensors.end()) {
    // What a loss counts changes no prediction, and PyTorch's weights come without it.
    if (!required || (declared.statistic && graph.node(wanted.owner).is_loss()))
      return std::nullopt;
    std::set<std::string_view> expected;
    for (const GraphParameter& each : graph.parameters()) expected.insert(each.name);
    std::vector<std::string> others = file_.Names();
    std::erase_if(others, [&](const std::string& name) { return expected.contains(name); });
    Fail("{}: expected a tensor \"{}\" of shape {}, but there is none{}", file_.path, wanted.name,
         ToString(declared.shape), Suggest(wanted.name, others));
  }
  const Tensor& tensor = found->second;
  // What was counted over fewer ids starts anew.
  if (declared.statistic && !grown.empty() && tensor.shape != declared.shape) return std::nullopt;
  Require((tensor.shape == declared.shape || HasGrown(tensor.shape, declared.shape, grown)) &&
              IsFloat(tensor.type),
          "{}: tensor \"{}\" should be floats of shape {}, got {} of shape {}", file_.path,
          found->first, ToString(declared.shape), ToString(tensor.type), ToString(tensor.shape));
  return found->first;
}

Weights ModelFile::ServeWeights(const Graph& graph, Backend& backend, uint64_t seed) const {
  Weights weights;
  std::vector<size_t> absent;
  const int64_t most_made = std::max(kAlwaysMadeBytes, std::ssize(file_.bytes));
  int64_t made = 0;
  const std::vector<bool> float16_readable = FindFloat16Readable(graph);
  for (int i = 0; i < std::ssize(graph.parameters()); ++i) {
    const GraphParameter& parameter = graph.parameters()[i];
    const std::optional<std::string> name = FindTensor(graph, i, /*required=*/true);
    if (!name) {
      made += ElementCount(parameter.declared->shape) * SizeOf(DType::kFloat32);
      Require(made <= most_made,
              "{}: \"{}\" of shape {} follows from the config alone, and a model of this size may "
              "have at most {} of such values",
              file_.path, parameter.name, ToString(parameter.declared->shape),
              FormatBytes(most_made));
      weights.Append(NewMatrixLike(parameter, backend));
      absent.push_back(i);
      continue;
    }
    const Tensor& tensor = file_.tensors.at(*name);
    const DType dtype =
        tensor.type == ElementType::kF16 && float16_readable[i] ? DType::kFloat16 : DType::kFloat32;
    if (CanStayMapped(tensor, dtype, backend.device())) {
      auto* data = reinterpret_cast<std::byte*>(const_cast<char*>(tensor.data));
      weights.Append(
          {Memory(tensor.owner, data), Matrix(data, parameter.declared->rows(),
                                              parameter.declared->cols(), dtype, Device::kCpu)});
    } else {
      weights.Append(NewMatrixLike(parameter, backend, dtype));
      CopyTensor(tensor, weights[i], backend);
    }
  }
  for (const size_t parameter : absent) weights.Initialize(graph, parameter, backend, seed);
  return weights;
}

LoadReport ModelFile::LoadWeights(const Graph& graph, Weights& weights, Backend& backend,
                                  uint64_t seed, bool complete, const GrownCounts& grown) const {
  LoadReport report;
  const std::vector<std::string> names = file_.Names();
  std::set<std::string> unused(names.begin(), names.end());
  for (size_t i = 0; i < graph.parameters().size(); ++i) {
    const GraphParameter& parameter = graph.parameters()[i];
    if (const std::optional<std::string> name = FindTensor(graph, i, complete, grown)) {
      const Tensor& tensor = file_.tensors.at(*name);
      if (tensor.shape != parameter.declared->shape) {
        weights.Initialize(graph, i, backend, seed);
        report.grown.push_back({parameter.name, tensor.shape[0], parameter.declared->shape[0]});
      }
      CopyTensor(tensor, weights[i], backend);
      report.loaded.push_back(parameter.name);
      unused.erase(*name);
    } else {
      if (!parameter.declared->constant) report.left.push_back(parameter.name);
      weights.Initialize(graph, i, backend, seed);
    }
  }
  for (const int input : graph.inputs()) {
    const std::string prefix = graph.node(input).name() + ".";
    if (!graph.node(input).encoder->learns()) continue;
    for (auto name = unused.lower_bound(prefix); name != unused.end() && name->starts_with(prefix);
         name = unused.erase(name)) {
      report.loaded.push_back(*name);
    }
  }
  report.unused.assign(unused.begin(), unused.end());
  return report;
}

}  // namespace paddle_lite
