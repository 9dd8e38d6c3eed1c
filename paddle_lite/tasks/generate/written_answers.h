#pragma once

#include <span>
#include <string>
#include <vector>

#include "paddle_lite/tasks/generate/written_scores.h"
#include "paddle_lite/tasks/metrics.h"

namespace paddle_lite {

// What a chat model writes for some rows, judged by the answers that those end with.
class WrittenAnswers {
 public:
  // Each row has a field for each of PromptColumns, and then its place. Decoding is greedy.
  WrittenAnswers(std::span<const std::vector<std::string>> rows, const WritingOptions& options);

  std::span<const std::string> texts() const { return texts_; }
  // exact_match and chrf and, if any expected answer is JSON, valid_json and field_f1.
  MetricValues Results() const;
  Judgement Judge() const;
  void AddToReport(Report& report, std::span<const std::string> rivals_texts) const;

 private:
  struct Question {
    std::string place;
    std::string prompt;  // The last message before the answer.
    std::string expected;
  };

  std::vector<AnswerScore> Score(std::span<const std::string> texts) const;
  std::string ChooseMainMetric() const;
  void ListFields(Report& report, std::span<const std::string> rivals_texts) const;
  void ListWorst(Report& report, std::span<const std::string> rivals_texts) const;

  std::vector<Question> questions_;
  std::vector<std::string> texts_;
  std::vector<AnswerScore> scores_;
};

}  // namespace paddle_lite
