// Generation: continuing a text, one token at a time.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/model/derived_model.h"
#include "paddle_lite/tasks/generate/generate.h"
#include "paddle_lite/tasks/generate/written_answers.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

bool AnswersChats(const Graph& graph) {
  return graph.generation() &&
         graph.node(graph.generation()->feed).config->data().subwords().chat();
}

// For a loss that keeps no logits, and whose mean is the plain negative log-likelihood. A chat
// model is also judged by what it writes, since a perplexity near 1 can go with no answer that is
// right.
class LanguageModelMetrics : public Metrics {
 public:
  LanguageModelMetrics(const Network& network, int loss)
      : backend_(network.backend),
        loss_(loss),
        target_(network.graph.node(network.graph.node(loss).target())),
        keeps_chats_(AnswersChats(network.graph) && loss == network.graph.losses()[0]) {}

  void Add(const Executor& executor, const Batch& batch) override {
    std::array<double, 2> totals{};
    backend_.Download(executor.LossTotals(loss_), std::as_writable_bytes(std::span(totals)));
    total_nll_ += totals[0];
    tokens_ += totals[1];
    if (keeps_chats_) chats_.insert(chats_.end(), batch.kept.begin(), batch.kept.end());
    if (target_.is_data()) RecordTexts(backend_.Download(executor.Value(loss_).value), batch);
  }

  void SumOverRanks(const Ranks& ranks) override {
    ranks.SumEach({&total_nll_, &tokens_});
    if (!keeps_chats_) return;
    const std::vector<uint8_t> own = Json::to_cbor(std::exchange(chats_, {}));
    for (const Communicator::Bytes part :
         ranks.communicator()->Gather(std::as_bytes(std::span(own)))) {
      const std::span<const uint8_t> bytes = ValuesIn<uint8_t>(part);
      for (const Json& chat : Json::from_cbor(bytes.begin(), bytes.end()))
        chats_.push_back(chat.get<std::vector<std::string>>());
    }
  }

  MetricValues Results() override { return {{"perplexity", std::exp(total_nll_ / tokens_)}}; }

  MetricValues Write(const WritingOptions& options) override {
    if (chats_.empty() || !options.get_model) return {};
    Reservoir<std::vector<std::string>> chosen(options.max_rows);
    for (std::vector<std::string>& chat : std::exchange(chats_, {})) {
      if (auto* slot = chosen.NextSlot()) *slot = std::move(chat);
    }
    return answers_.emplace(chosen.items(), options).Results();
  }

  std::span<const std::string> written() const override {
    return answers_ ? answers_->texts() : std::span<const std::string>();
  }

  std::optional<Judgement> Judge() const override {
    return answers_ ? answers_->Judge() : JudgePerplexity(target_.type().ids->count);
  }

  void AddToReport(Report& report, std::span<const std::string> rivals_texts) const override {
    if (answers_) answers_->AddToReport(report, rivals_texts);
  }

 private:
  void RecordTexts(std::span<const float> losses, const Batch& batch) {
    const Column& targets = batch.columns[target_.column];
    const auto start_of = [&](int64_t sample) {
      return (target_.type().sequence ? targets.offsets[sample] : sample) * target_.type().width();
    };
    for (int64_t sample = 0; sample < batch.samples; ++sample) {
      Record* record = NextRecord();
      if (record == nullptr) continue;
      *record = {0, 0};
      for (int64_t at = start_of(sample); at < start_of(sample + 1); ++at) {
        if (targets.ids[at] == kIgnoredId) continue;
        (*record)[0] += losses[at];
        ++(*record)[1];
      }
    }
  }

  Backend& backend_;
  int loss_;
  const Node& target_;
  bool keeps_chats_;
  double total_nll_ = 0;
  double tokens_ = 0;
  std::vector<std::vector<std::string>> chats_;  // Each has the task's FieldsToEvaluate.
  std::optional<WrittenAnswers> answers_;
};

class GenerateTask : public Task {
 public:
  Claim ClaimOn(const Graph& /*graph*/, const Node& loss) const override {
    return loss.spec.loss == LossKind::kTokens ? Claim::kByLoss : Claim::kNone;
  }

  std::unique_ptr<Metrics> MakeMetrics(const Network& network, int loss,
                                       const DataFiles* /*exclude*/) const override {
    return std::make_unique<LanguageModelMetrics>(network, loss);
  }

  MetricTraits TraitsOf(std::string_view metric) const override {
    return {.is_lower_better = metric == "perplexity"};
  }

  KeptFields FieldsToEvaluate(const Graph& graph) const override {
    return AnswersChats(graph) ? KeptFields{.columns = PromptColumns(), .has_place = true}
                               : KeptFields();
  }

  // A published language model reads plain texts, and this one reads chats.
  SharedModel FitToTest(const TestFit& fit) const override {
    const Graph& graph = fit.model->graph;
    if (!graph.generation() || AnswersChats(graph) || !HasColumns(fit.files, PromptColumns()))
      return nullptr;
    TrainerConfig config = graph.config().proto();
    const int text = graph.node(graph.generation()->feed).config_index;
    SubwordsConfig& subwords =
        *config.mutable_model()->mutable_layer(text)->mutable_data()->mutable_subwords();
    subwords.set_chat(true);
    subwords.clear_column();
    subwords.clear_position();
    return DeriveModel(*fit.model, std::move(config));
  }
};

REGISTER_TASK(generate, GenerateTask);

}  // namespace
}  // namespace paddle_lite
