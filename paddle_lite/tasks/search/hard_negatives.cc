// `train` on a store.

#include <algorithm>

#include "paddle_lite/io/text.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/search/store/keywords.h"
#include "paddle_lite/tasks/search/judged_queries.h"
#include "paddle_lite/tasks/search/open_store.h"
#include "paddle_lite/tasks/search/two_towers.h"

namespace paddle_lite {
namespace {

constexpr const char* kNegativeColumn = "negative";

// It needs no model, so the one that is trained need not be the store's.
class NegativeMiner {
 public:
  // The columns are those of the query and of its answer.
  NegativeMiner(const std::string& path, std::string query_column, std::string answer_column)
      : store_(path),
        query_column_(std::move(query_column)),
        answer_column_(std::move(answer_column)) {}

  // Replaces the queries by a row for each of their relevant documents.
  void Mine(const DataFiles& files, schema::Data& data) {
    if (files.empty()) return;
    const std::vector<JudgedQuery> queries = ReadJudgedQueries(files, store_);
    data.Clear();
    for (const JudgedQuery& query : queries) {
      for (const auto& [id, grade] : query.relevant) {
        if (const std::optional<std::string> row = RowFor(query, id)) data.add_rows(*row);
      }
    }
    Require(!data.rows().empty(), "{}: the store has no document that could be a negative",
            files.Name());
  }

 private:
  // The document's chunk that has the most of the query's words, or else its first.
  std::optional<int64_t> BestChunk(const std::string& query, const std::string& id) {
    const std::optional<int64_t> document = store_.NumberOf(id);
    if (!document ||
        !store_.database().Find("SELECT 1 FROM chunks WHERE key = ?", FirstChunkOf(*document)))
      return std::nullopt;
    std::vector<bool> only(*document + 1);
    only.back() = true;
    std::vector<ScoredChunk> chunks =
        KeywordQuery(store_.database(), store_.counts().chunks, query).Match(&only);
    chunks.push_back({0, FirstChunkOf(*document)});
    return std::min_element(chunks.begin(), chunks.end())->chunk;
  }

  // A hard negative has the query's words, and lies near its answer. The very nearest is often an
  // answer that nobody has marked, so the choice goes round the first few.
  std::optional<std::string> RowFor(const JudgedQuery& query, const std::string& id) {
    constexpr int kChoices = 5;
    std::optional<Hit> answer;
    std::vector<float> vector;
    store_.Read([&] {
      const std::optional<int64_t> chunk = BestChunk(query.text, id);
      if (!chunk) return;
      answer = store_.ReadHit({0, *chunk});
      const std::span<const float> stored = store_.vectors().VectorOf(store_.NodeOf(*chunk));
      vector.assign(stored.begin(), stored.end());
    });
    if (!answer) return std::nullopt;
    std::vector<Hit> hits = SearchStore(store_, query.text, vector,
                                        {.k = kChoices + static_cast<int>(query.relevant.size())});
    std::erase_if(hits, [&](const Hit& hit) {
      return query.relevant.contains(hit.id) || hit.text == answer->text;
    });
    if (hits.empty()) return std::nullopt;
    const Hit& negative = hits[rows_++ % std::min<size_t>(hits.size(), kChoices)];
    return DumpJson(OrderedJson{{query_column_, query.text},
                                {answer_column_, TextWithHeadings(*answer)},
                                {kNegativeColumn, TextWithHeadings(negative)}});
  }

  DocumentStore store_;
  std::string query_column_;
  std::string answer_column_;
  size_t rows_ = 0;
};

// The loss gets a copy of the answers' tower as its third input.
std::shared_ptr<const ConfigFile> WithNegativeTower(const Graph& graph, const Node& loss,
                                                    Towers towers) {
  const ConfigFile& config = graph.config();
  const std::string prefix = fmt::format("{}.", kNegativeColumn);
  const std::string text = TextInput(graph, towers.candidate)->name();
  TrainerConfig proto = config.proto();
  ModelConfig& network = *proto.mutable_model();
  AppendTower(graph, towers.candidate, prefix, network);
  SetTowersColumn({kNegativeColumn}, *FindLayerNamed(network, prefix + text));
  network.mutable_layer(loss.config_index)->add_input(prefix + loss.config->input(1));
  TensorMap tensors = config.published_tensors();
  if (const auto tokenizer = tensors.find(text + ".tokenizer"); tokenizer != tensors.end())
    tensors.emplace(prefix + tokenizer->first, tokenizer->second);
  // An error in one of the new layers is shown at the loss.
  const std::vector<int> owners(network.layer_size() - config.proto().model().layer_size(),
                                loss.config_index);
  return std::make_shared<ConfigFile>(config.shared_from_this(), std::move(proto), owners,
                                      std::move(tensors));
}

}  // namespace

void MineHardNegatives(const RequestContext& context, schema::TrainRequest& request,
                       std::shared_ptr<const ConfigFile>& config) {
  Require(IsStorePath(request.index()), "{}: expected a store to take the documents from",
          request.index());
  const Graph graph(*config, {});
  const Node* loss = graph.losses().size() == 1 ? &graph.node(graph.losses()[0]) : nullptr;
  const bool has_towers = loss != nullptr && loss->spec.loss == LossKind::kTowers &&
                          (loss->inputs.size() == 2 || !graph.node(loss->inputs[2]).type().ids);
  const Node* query = has_towers ? TextInput(graph, loss->inputs[0]) : nullptr;
  const Node* answer = has_towers ? TextInput(graph, loss->inputs[1]) : nullptr;
  Require(query != nullptr && answer != nullptr && query != answer,
          "to train from a store, a config needs two towers that read texts, as "
          "finetune_embedder.prototxt has");
  const std::string query_column = query->encoder->columns()[0].name;
  NegativeMiner miner(request.index(), query_column, answer->encoder->columns()[0].name);
  const RunOptions run = context.run_options();
  const DataFiles train =
      ChooseFiles(*config, DataUse::kTrain, request.train_data(), "train_data", run);
  Require(!train.empty(),
          "expected --train_data, with a `query` and its `relevant` ids in each row");
  miner.Mine(train, *request.mutable_train_data());
  miner.Mine(ChooseFiles(*config, DataUse::kTest, request.test_data(), "test_data", run),
             *request.mutable_test_data());
  context.Log(fmt::format("took {} answers and as many hard negatives from {}",
                          request.train_data().rows_size(), request.index()));
  // A query's rows are held out together.
  if (request.drafting().group().empty() && config->proto().validation_share() > 0 &&
      !config->proto().has_validation_split())
    request.mutable_drafting()->set_group(query_column);
  if (loss->inputs.size() == 2)
    config = WithNegativeTower(graph, *loss, {loss->inputs[0], loss->inputs[1]});
}

}  // namespace paddle_lite
