#include "paddle_lite/tasks/classify/zero_shot.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/model/derived_model.h"
#include "paddle_lite/model/prompts.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/search/towers.h"

namespace paddle_lite {
namespace {

// The cosines' factor in the softmax. Most sentence embedders are trained with this one.
constexpr float kCosineScale = 20;

// The model's own, if it embeds texts. An embedder has no loss, or one that ranks items.
std::optional<Towers> FindTextTowers(const Graph& graph) {
  const bool is_embedder = graph.losses().empty()
                               ? FindPublishedLayer(graph, kEmbeddingLayer).has_value() &&
                                     graph.outputs() == std::vector{graph.Find(kEmbeddingLayer)}
                               : TowersOfLoss(graph, graph.node(graph.losses()[0])).has_value();
  if (!is_embedder) return std::nullopt;
  const Towers towers = ChooseTowers(graph, {});
  const bool reads_texts =
      TextInput(graph, towers.query) != nullptr && TextInput(graph, towers.candidate) != nullptr;
  return reads_texts ? std::optional(towers) : std::nullopt;
}

Towers RequireTextTowers(const Graph& graph) {
  if (const std::optional<Towers> towers = FindTextTowers(graph)) return *towers;
  Fail(
      "labels needs a text embedder, such as hf:sentence-transformers/all-MiniLM-L6-v2, or an "
      "NLI model, which has a class \"entailment\"; this model is neither");
}

std::string NameAsWords(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

// A row for each class, of the length kCosineScale.
std::vector<float> EmbedClasses(const SharedModel& embedder, const DescribedClasses& classes) {
  const SharedModel prompted = WithPrompt(embedder, PromptsOf(embedder->graph).document);
  RowPredictor predictor(prompted, {{RequireTextTowers(prompted->graph).candidate}});
  predictor.Predict({{predictor.columns()[0].name, classes.texts}});
  std::vector<float> rows;
  for (int64_t i = 0; i < std::ssize(classes.texts); ++i) {
    const std::span<const float> vector = predictor.VectorOf(i);
    const float norm =
        std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0F));
    for (const float value : vector) rows.push_back(norm > 0 ? kCosineScale * value / norm : 0);
  }
  return rows;
}

}  // namespace

DescribedClasses::DescribedClasses(const std::vector<std::string>& labels,
                                   std::string_view label_template) {
  const size_t slot = label_template.find("{}");
  Require(slot != std::string_view::npos,
          "label_template: expected a {{}} where each class goes, got \"{:.60}\"", label_template);
  std::set<std::string> keys;
  for (const std::string_view label : labels) {
    const size_t colon = label.find(": ");
    const std::string& name = names.emplace_back(Trim(label.substr(0, colon)));
    Require(!name.empty() && name.find('\0') == std::string::npos,
            "labels: expected a name for each class, got \"{:.60}\"", label);
    Require(keys.insert(NameKey(NameAsWords(name))).second, "labels: \"{:.60}\" comes twice", name);
    std::string text(colon == std::string_view::npos ? "" : Trim(label.substr(colon + 1)));
    if (text.empty()) text = NameAsWords(name);
    texts.push_back(std::string(label_template).replace(slot, 2, text));
  }
  Require(names.size() > 1,
          "labels: expected a list of at least two classes to choose among, got {}", names.size());
}

SharedModel WithClassEmbeddings(const SharedModel& embedder, const DescribedClasses& classes,
                                const ColumnRef& label_column) {
  const Graph& graph = embedder->graph;
  const Node& query = graph.node(RequireTextTowers(graph).query);
  TrainerConfig config = WithPrompt(embedder, PromptsOf(graph).query)->graph.config().proto();
  ModelConfig& network = *config.mutable_model();
  auto& layers = *network.mutable_layer();
  for (const int loss : graph.losses()) layers[graph.node(loss).config_index].clear_type();
  layers.erase(std::remove_if(layers.begin(), layers.end(),
                              [](const LayerConfig& layer) { return !layer.has_type(); }),
               layers.end());
  Require(FindLayerNamed(network, kLabelLayer) == nullptr,
          "the answer for labels is called \"{}\", but the model has a layer of that name",
          kLabelLayer);
  LabelConfig& label = *AppendLayer(network, kLabelLayer, "data").mutable_data()->mutable_label();
  label_column.position > 0 ? label.set_position(label_column.position)
                            : label.set_column(label_column.name);
  AppendLayer(network, "classes.input", "row_l2_norm", {query.name()});
  AppendLayer(network, "classes.logits", "fc", {"classes.input"}).set_bias(false);
  AppendLayer(network, "classes.loss", "softmax_cross_entropy", {"classes.logits", kLabelLayer});
  network.clear_output();
  network.add_output("classes.logits");

  std::string vocabulary;
  for (const std::string& name : classes.names) vocabulary += name + '\0';
  const Shape shape = {std::ssize(classes.names), query.type().width()};
  const std::string prefix = kLabelLayer;
  return DeriveModel(
      *embedder, std::move(config),
      {{prefix + ".vocabulary", TensorOfBytes(std::move(vocabulary))},
       {prefix + ".name_rules", TensorOfBytes({static_cast<char>(NameRules::kFoldCase)})},
       {"classes.logits.weight", TensorOfFloats(EmbedClasses(embedder, classes), shape)}});
}

std::optional<ColumnRef> FindColumnOfClasses(const TestFit& fit) {
  std::vector<ColumnRef> choices = {{.name = "category", .is_label = true},
                                    {.name = "label", .is_label = true}};
  if (const Graph* other = fit.tested_beside) {
    const Node& target = other->node(other->node(other->losses()[0]).target());
    const DataLayerConfig& data = target.config->data();
    if (!data.has_label() || data.label().multiple()) return std::nullopt;
    choices = target.encoder->columns();
  }
  for (const ColumnRef& column : choices) {
    if (HasColumns(fit.files, {column})) return column;
  }
  return std::nullopt;
}

SharedModel AsZeroShotClassifier(const TestFit& fit) {
  constexpr size_t kMaxClasses = 10'000;
  const Graph& graph = fit.model->graph;
  const std::optional<ColumnRef> column = FindColumnOfClasses(fit);
  const std::optional<Towers> towers = FindTextTowers(graph);
  if (!column || !towers ||
      !HasColumns(fit.files, TextInput(graph, towers->query)->encoder->columns()))
    return nullptr;
  std::map<std::string, std::string> names;  // By their keys.
  const PlainColumns reader({*column});
  for (RowFiles rows(fit.files, {&reader}); rows.Next();) {
    rows.ForEachEncoder([&](size_t /*index*/, const Fields& fields) {
      std::string name = fields.values[0];
      std::erase(name, kListMark);
      if (!name.empty()) names.emplace(NameKey(name), name);
      Require(names.size() <= kMaxClasses, "{}: expected at most {} classes", column->Describe(),
              kMaxClasses);
    });
  }
  DescribedClasses classes;
  for (const auto& [key, name] : names) {
    classes.names.push_back(name);
    classes.texts.push_back(NameAsWords(name));
  }
  NoticeOf(fit.model->options)(
      "an embedder has no classes of its own, so it is tested by their names, as with predict "
      "--labels");
  return WithClassEmbeddings(fit.model, classes, *column);
}

}  // namespace paddle_lite
