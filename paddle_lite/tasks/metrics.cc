#include "paddle_lite/tasks/metrics.h"

namespace paddle_lite {

Metrics::Record* Metrics::NextRecord() {
  ++samples_offered_;
  return records_.NextSlot();
}

void Metrics::GatherRecords(const Ranks& ranks) {
  samples_offered_ = ranks.Sum(samples_offered_);
  std::vector<double> own;  // Each record's size, and then its numbers.
  for (const Record& record : std::exchange(records_.items(), {})) {
    own.push_back(static_cast<double>(record.size()));
    own.insert(own.end(), record.begin(), record.end());
  }
  const std::vector<double> all = ranks.Concatenate(std::move(own));
  for (auto next = all.begin(); next != all.end();) {
    const auto size = static_cast<int64_t>(*next++);
    records_.items().emplace_back(next, next + size);
    next += size;
  }
}

Judgement Metrics::NewJudgement(const std::string& metric, SampleScores::Form form,
                                std::string guess, const std::string& setting) const {
  const double kept = static_cast<double>(records().size());
  const SampleScores empty{metric, form, kept == 0 ? 1 : kept / samples_offered_, setting};
  return {empty, std::move(guess), empty};
}

Judgement Metrics::JudgePerplexity(int64_t vocabulary_size) const {
  Judgement judgement =
      NewJudgement("perplexity", SampleScores::Form::kPerplexity, "all tokens equally likely",
                   fmt::format("over a vocabulary of {}", vocabulary_size));
  for (const Record& record : records()) {
    judgement.model.Add(record[0], record[1]);
    judgement.trivial.Add(record[1] * std::log(vocabulary_size), record[1]);
  }
  return judgement;
}

}  // namespace paddle_lite
