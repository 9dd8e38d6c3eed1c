#include "paddle_lite/files/model_file.h"

#include <google/protobuf/text_format.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "math/suggestion.h"
#include "paddle_lite/files/atomic_file.h"

namespace paddle_lite {
namespace {

constexpr const char* kVersionKey = "paddle_lite.format_version";
constexpr const char* kConfigKey = "paddle_lite.config";
constexpr const char* kChecksumKey = "paddle_lite.checksum";
// The checksum covers the whole file, with these in its own place.
constexpr std::string_view kBlankChecksum = "0000000000000000";

class Checksum {
 public:
  Checksum() { XXH3_64bits_reset(state_.get()); }

  void Add(std::string_view bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }
  std::string Digits() const { return fmt::format("{:016x}", XXH3_64bits_digest(state_.get())); }

 private:
  std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> state_{XXH3_createState(),
                                                                         XXH3_freeState};
};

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

std::string StoredConfig(TrainerConfig config) {
  // Where the data lay means nothing on another machine.
  if (config.has_train_data()) config.mutable_train_data()->clear_path();
  if (config.has_test_data()) config.mutable_test_data()->clear_path();
  std::string text;
  google::protobuf::TextFormat::PrintToString(config, &text);
  return text;
}

// Calls body(first, piece, host) for pieces of a parameter, so that a large table is never held
// twice.
template <typename Body>
void ForPieces(const Matrix& parameter, const Body& body) {
  constexpr int64_t kPieceSize = 1 << 16;
  const Matrix flat = parameter.InRowsOf(parameter.size());
  std::vector<float> host;
  for (int64_t first = 0; first < flat.cols(); first += kPieceSize) {
    host.resize(std::min(kPieceSize, flat.cols() - first));
    body(first, flat.Columns(first, std::ssize(host)), host);
  }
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

void RequireSameMeaning(const ModelConfig& stored, const LayerConfig& layer) {
  const auto before = std::ranges::find(stored.layer(), layer.name(), &LayerConfig::name);
  if (before == stored.layer().end()) return;
  Require(MeaningOf(before->data()) == MeaningOf(layer.data()),
          "the model learned it as `{}`, but the config has `{}`; to learn it anew, give the layer "
          "another name",
          before->data().ShortDebugString(), layer.data().ShortDebugString());
}

// The name under which PyTorch's newer weight_norm keeps g or v; any other name is unchanged.
std::string ParametrizedName(const std::string& name) {
  if (!name.ends_with(".weight_g") && !name.ends_with(".weight_v")) return name;
  return fmt::format("{}.parametrizations.weight.original{}", name.substr(0, name.rfind('.')),
                     name.back() == 'g' ? 0 : 1);
}

}  // namespace

void WriteModelFile(const std::filesystem::path& path, const Graph& graph, const Weights& weights,
                    Backend& backend) {
  // The widest types come first, which keeps every tensor aligned.
  NamedTensors tensors;
  std::map<std::string, Matrix> values;
  for (const int input : graph.inputs())
    graph.node(input).encoder->Save(graph.node(input).name() + ".", tensors);
  for (size_t i = 0; i < graph.parameters().size(); ++i) {
    const GraphParameter& parameter = graph.parameters()[i];
    if (parameter.declared->constant) continue;
    tensors.emplace_back(parameter.name, Tensor{ElementType::kF32, parameter.declared->shape});
    values[parameter.name] = weights[i];
  }
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const auto& named) { return SizeOf(named.second.type); });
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
  for (const auto& named : tensors) {
    if (!values.contains(named.first)) {
      append({named.second.data, static_cast<size_t>(named.second.bytes())});
      continue;
    }
    ForPieces(values[named.first], [&](int64_t, const Matrix& piece, std::vector<float>& host) {
      backend.Download(piece, std::as_writable_bytes(std::span(host)));
      Require(std::ranges::all_of(host, [](float value) { return std::isfinite(value); }),
              "{}: not written: \"{}\" holds NaN or infinity; try a lower learning_rate",
              path.string(), named.first);
      append({reinterpret_cast<const char*>(host.data()), host.size() * sizeof(float)});
    });
  }
  file.Patch(static_cast<int64_t>(FindChecksum(header)), checksum.Digits());
  file.Commit();
}

ModelFile::ModelFile(const std::filesystem::path& path) : file_(Safetensors::Open(path)) {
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

void ModelFile::LoadLearned(const LayerConfig& layer, Encoder& encoder) const {
  try {
    if (encoder.learns() && file_.metadata.contains(kConfigKey))
      RequireSameMeaning(ReadConfig()->proto().model(), layer);
    encoder.Load(layer.name() + ".", file_);
  } catch (const Error& error) {
    Fail("{}: layer \"{}\" (data): {}", file_.path, layer.name(), error.what());
  }
}

LoadReport ModelFile::LoadWeights(const Graph& graph, Weights& weights, Backend& backend,
                                  uint64_t seed, bool complete) const {
  LoadReport report;
  std::vector<std::string> unused = file_.Names();
  for (size_t i = 0; i < graph.parameters().size(); ++i) {
    const std::string& name = graph.parameters()[i].name;
    const Parameter& declared = *graph.parameters()[i].declared;
    const auto found =
        file_.tensors.find(file_.tensors.contains(name) ? name : ParametrizedName(name));
    if (declared.constant || found == file_.tensors.end()) {
      // What a loss counts changes no prediction, and PyTorch's weights come without it.
      const bool is_optional =
          declared.statistic && graph.node(graph.parameters()[i].owner).is_loss();
      if (!declared.constant && !is_optional && complete) {
        Fail("{}: expected a tensor \"{}\" of shape {}, but there is none{}", file_.path, name,
             ToString(declared.shape), Suggest(name, unused));
      }
      if (!declared.constant) report.left.push_back(name);
      weights.Initialize(graph, i, backend, seed);
      continue;
    }
    const Tensor& tensor = found->second;
    Require(tensor.shape == declared.shape && IsFloat(tensor.type),
            "{}: tensor \"{}\" should be floats of shape {}, got {} of shape {}", file_.path,
            found->first, ToString(declared.shape), ToString(tensor.type), ToString(tensor.shape));
    ForPieces(weights[i], [&](int64_t first, const Matrix& piece, std::vector<float>& host) {
      tensor.Read(first, std::ssize(host), host.data());
      backend.Upload(host, piece);
    });
    report.loaded.push_back(name);
    std::erase(unused, found->first);
  }
  for (const int input : graph.inputs()) {
    const std::string prefix = graph.node(input).name() + ".";
    if (!graph.node(input).encoder->learns()) continue;
    std::ranges::copy_if(unused, std::back_inserter(report.loaded),
                         [&](const std::string& name) { return name.starts_with(prefix); });
  }
  std::erase_if(
      unused, [&](const std::string& name) { return std::ranges::count(report.loaded, name) > 0; });
  report.unused = std::move(unused);
  return report;
}

}  // namespace paddle_lite
