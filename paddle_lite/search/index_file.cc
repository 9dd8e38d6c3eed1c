// Saving and loading an index.

#include <algorithm>
#include <array>
#include <numeric>

#include "base/file_lock.h"
#include "paddle_lite/inference/row_predictor.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/io/checksum.h"
#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/io/sqlite.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/model/model_file.h"
#include "paddle_lite/model/saved_work.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/search/index_state.h"

namespace paddle_lite {
namespace {

constexpr const char* kIndexModelKey = "paddle_lite.model";
constexpr const char* kQueryLayerKey = "paddle_lite.query_layer";
constexpr const char* kCandidateLayerKey = "paddle_lite.candidate_layer";
constexpr const char* kTextsKey = "paddle_lite.texts";  // The tensor that has them.
constexpr const char* kQueryPromptKey = "paddle_lite.query_prompt";
constexpr const char* kDocumentPromptKey = "paddle_lite.document_prompt";
constexpr const char* kMeasureKey = "paddle_lite.measure";
constexpr const char* kIndexTruncateKey = "paddle_lite.truncate";

// An index of version 1 compares by dot product, and has the model's default prompt everywhere.
Comparison ComparisonOfVersion1(const Graph& graph) {
  const std::optional<int> text = FindPublishedLayer(graph, kTextLayer);
  const std::string prompt = text ? graph.node(*text).config->data().subwords().prefix() : "";
  return {{prompt, prompt}};
}

std::vector<std::string> ReadCandidateStrings(const Safetensors& file, const std::string& name) {
  std::vector<std::string> strings;
  if (!file.tensors.contains(name)) return strings;
  const Tensor tensor = file.tensors.at(name).InMemory();
  std::string_view text = tensor.view();
  Require((text.empty() || text.back() == '\0') && IsValidUtf8(text), "its {} are damaged", name);
  for (; !text.empty(); text.remove_prefix(strings.back().size() + 1))
    strings.emplace_back(text.data());
  return strings;
}

Tensor JoinCandidateStrings(const std::vector<std::string>& strings) {
  std::string joined;
  for (const std::string& text : strings) (joined += text) += '\0';
  return TensorOfBytes(std::move(joined));
}

// For an index file that does not say: whether its names are what its vectors were computed from.
bool NamesAreTexts(const SharedModel& model, int tower, const NamedVectors& candidates) {
  constexpr size_t kLongestId = 200;
  const std::vector<std::string>& names = candidates.names;
  if (names.empty()) return false;
  // An empty name belongs to a candidate that was added without one.
  const auto shortest = std::ranges::min_element(
      names, {}, [](const std::string& name) { return name.empty() ? SIZE_MAX : name.size(); });
  if (!candidates.ids.empty() || shortest->size() > kLongestId) return true;
  RowPredictor embedder(model, {{tower}}, {.threads = 1});
  try {
    embedder.PredictRows(std::array{embedder.Encode(JsonString(*shortest), std::nullopt)});
  } catch (const Error&) {
    return false;  // The tower reads more than one column, or no text.
  }
  const std::span<const float> again = embedder.outputs()[0].floats;
  if (std::ssize(again) != candidates.width) return false;
  const float* stored = &candidates.values[(shortest - names.begin()) * again.size()];
  const auto squared_difference = [](float a, float b) { return (a - b) * (a - b); };
  return std::inner_product(again.begin(), again.end(), stored, 0.0, std::plus(),
                            squared_difference) <=
         1e-4 * std::inner_product(again.begin(), again.end(), again.begin(), 0.0);
}

std::shared_ptr<IndexState> ReadIndex(const SharedModel& model, const Safetensors& file) {
  const auto entry = [&](const char* key) {
    Require(file.metadata.contains(key), "expected an index, as `paddle_trainer index` writes");
    return file.metadata.at(key);
  };
  const std::string version = entry(kIndexVersionKey);
  Require(version == "1" || version == "2",
          "the index has version {}, and this paddle_lite reads up to version 2; use a newer one",
          version);
  Require(entry(kIndexModelKey) == FingerprintOf(model),
          "the index was made by another model, or by this one with other weights; make it again");
  const Graph& graph = model->graph;
  const Towers towers = ChooseTowers(graph, {entry(kQueryLayerKey), entry(kCandidateLayerKey)});
  Comparison comparison = ComparisonOfVersion1(graph);
  if (version == "2") {
    comparison.prompts = {entry(kQueryPromptKey), entry(kDocumentPromptKey)};
    Require(PublishedSearch::Measure_Parse(entry(kMeasureKey), &comparison.measure) &&
                !(comparison.is_by_distance() && file.tensors.contains("graph.rows")),
            "its measure is damaged");
  }
  NamedVectors candidates{graph.node(towers.candidate).type().width(),
                          ReadVector<float>(file, "vectors"), ReadVector<int32_t>(file, "ids"),
                          ReadCandidateStrings(file, "names"),
                          ReadVector<int32_t>(file, "popularity")};
  const HnswLinks links{ReadVector<int32_t>(file, "graph.rows"),
                        ReadVector<int32_t>(file, "graph.levels"),
                        ReadVector<int32_t>(file, "graph.neighbors")};
  if (file.metadata.contains(kIndexTruncateKey))
    candidates.truncate = entry(kIndexTruncateKey) == "true";
  RequireWholeVectors(candidates.values, candidates.width);
  const bool names_its_texts = file.metadata.contains(kTextsKey);
  if (names_its_texts) candidates.texts = ReadCandidateStrings(file, entry(kTextsKey));
  for (const int64_t count : {std::ssize(candidates.ids), std::ssize(candidates.names),
                              std::ssize(candidates.popularity), std::ssize(candidates.texts)})
    Require(candidates.size() > 0 && (count == 0 || count == candidates.size()),
            "its tensors differ in length");
  if (!names_its_texts && NamesAreTexts(model, towers.candidate, candidates))
    candidates.texts = candidates.names;
  std::shared_ptr<HnswGraph> hnsw;
  if (!links.rows.empty())
    hnsw = std::make_shared<HnswGraph>(candidates.values, candidates.width, links, /*threads=*/1);
  auto state =
      std::make_shared<IndexState>(model, towers, std::move(comparison), std::move(candidates));
  state->graph = std::move(hnsw);
  return state;
}

void WriteIndex(const IndexState& index, const std::filesystem::path& path) {
  RequireNoOtherWork(path, SavedWork::kIndex);
  AtomicFile file(path);
  const NamedVectors candidates = index.Candidates();
  const HnswLinks links = index.graph ? index.graph->Links() : HnswLinks();
  const Graph& graph = index.model->graph;
  const bool names_are_texts = candidates.texts == candidates.names;
  NamedTensors tensors = {{"vectors", ViewAsTensor(candidates.values)},
                          {"ids", ViewAsTensor(candidates.ids)},
                          {"popularity", ViewAsTensor(candidates.popularity)},
                          {"graph.rows", ViewAsTensor(links.rows)},
                          {"graph.levels", ViewAsTensor(links.levels)},
                          {"graph.neighbors", ViewAsTensor(links.neighbors)},
                          {"names", JoinCandidateStrings(candidates.names)}};
  if (!names_are_texts) tensors.emplace_back("texts", JoinCandidateStrings(candidates.texts));
  tensors[0].second.shape = {index.size(), candidates.width};
  std::erase_if(tensors, [](const auto& named) { return named.second.size() == 0; });
  Metadata metadata = {{kIndexVersionKey, "1"},
                       {kIndexModelKey, FingerprintOf(index.model)},
                       {kQueryLayerKey, graph.node(index.towers.query).name()},
                       {kCandidateLayerKey, graph.node(index.towers.candidate).name()},
                       {kTextsKey, names_are_texts ? "names" : "texts"},
                       {kChecksumKey, std::string(kBlankChecksum)}};
  if (candidates.truncate) metadata[kIndexTruncateKey] = *candidates.truncate ? "true" : "false";
  if (const Comparison& how = index.comparison; how != ComparisonOfVersion1(graph)) {
    metadata[kIndexVersionKey] = "2";
    metadata[kQueryPromptKey] = how.prompts.query;
    metadata[kDocumentPromptKey] = how.prompts.document;
    metadata[kMeasureKey] = PublishedSearch::Measure_Name(how.measure);
  }
  const std::string header = SafetensorsHeader(tensors, metadata);
  Checksum checksum;
  const auto append = [&](std::string_view bytes) {
    file.Append(bytes);
    checksum.Add(bytes);
  };
  append(header);
  for (const auto& [name, tensor] : tensors) append(tensor.view());
  file.Patch(static_cast<int64_t>(FindChecksum(header)), checksum.Digits());
  file.Commit();
  index.files->Record(path);
}

}  // namespace

std::string FingerprintOf(const SharedModel& model) {
  const ExecutionContext context(model, /*threads=*/1);
  const ModelFile file = ModelFile::Of(model->graph, model->weights, context.backend());
  Checksum checksum;
  for (const auto& [name, tensor] : file.contents().tensors) {
    checksum.Add(name);
    checksum.Add(tensor.view());
  }
  return checksum.Digits();
}

SharedIndex LoadIndex(const SharedModel& model, const std::filesystem::path& path) {
  Require(!IsDatabase(path), "{}: expected a plain index, got a store of documents", path.string());
  // The version is taken first, so that a change during the reading counts as a change.
  auto files = std::make_shared<FileVersions>();
  files->Record(path);
  const Safetensors file = OpenModelContainer(path);
  auto state = AtPlace(path.string(), [&] { return ReadIndex(model, file); });
  state->files = std::move(files);
  return state;
}

void SaveIndex(const IndexState& index, const std::filesystem::path& path) {
  const FileLock lock = FileLock::OnExistingFile(path);
  Require(!index.files->HasChanged(path),
          "{}: not written, since another writer has changed it after this index read it; load "
          "it again and repeat the change, or save under another name",
          path.string());
  WriteIndex(index, path);
}

SharedIndex UpdateIndex(const SharedModel& model, const std::filesystem::path& path,
                        const std::function<SharedIndex(const SharedIndex&)>& change,
                        const SharedIndex& loaded) {
  const FileLock lock = FileLock::OnExistingFile(path);
  const bool is_current = loaded != nullptr && !loaded->files->HasChanged(path);
  SharedIndex changed = change(is_current ? loaded : LoadIndex(model, path));
  WriteIndex(*changed, path);
  return changed;
}

}  // namespace paddle_lite
