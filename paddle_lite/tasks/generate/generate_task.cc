// Generation: continuing a text, one token at a time.

#include <array>
#include <cmath>
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

// For a loss that keeps no logits, and whose mean is the plain negative log-likelihood.
class PerplexityMetrics : public Metrics {
 public:
  PerplexityMetrics(const Network& network, int loss) : backend_(network.backend), loss_(loss) {}

  void Add(const Executor& executor, const Batch& /*batch*/) override {
    std::array<double, 2> totals{};
    backend_.Download(executor.LossTotals(loss_), std::as_writable_bytes(std::span(totals)));
    total_nll_ += totals[0];
    tokens_ += totals[1];
  }

  void SumOverRanks(const Ranks& ranks) override { ranks.SumEach({&total_nll_, &tokens_}); }
  MetricValues Results() override { return {{"perplexity", std::exp(total_nll_ / tokens_)}}; }

 private:
  Backend& backend_;
  int loss_;
  double total_nll_ = 0;
  double tokens_ = 0;
};

class GenerateTask : public Task {
 public:
  Claim ClaimOn(const Graph& /*graph*/, const Node& loss) const override {
    return loss.spec.loss == LossKind::kTokens ? Claim::kByLoss : Claim::kNone;
  }

  std::unique_ptr<Metrics> MakeMetrics(const Network& network, int loss,
                                       const DataFiles* /*exclude*/) const override {
    return std::make_unique<PerplexityMetrics>(network, loss);
  }

  MetricTraits TraitsOf(std::string_view /*metric*/) const override {
    return {.is_lower_better = true};
  }
};

REGISTER_TASK(generate, GenerateTask);

}  // namespace
}  // namespace paddle_lite
