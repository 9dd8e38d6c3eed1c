#include "paddle_lite/tasks/generate/generate_answer.h"
#include <algorithm>
#include <utility>

namespace paddle_lite {

void GenerateAnswerBuilder::Add(const Generation& generation) {
  tokens_ += generation.tokens;
  for (const std::string& text : generation.texts) texts_.push_back(text);
  for (const SampleDetails& details : generation.details) samples_.push_back(Describe(details));
  for (const std::string& token : generation.unseen) {
    if (std::ranges::find(unseen_, token) == unseen_.end()) unseen_.push_back(token);
  }
}

OrderedJson GenerateAnswerBuilder::Finish() && {
  return {{"texts", texts_},
          {"tokens", tokens_},
          {"unseen", unseen_},
          {"samples", std::move(samples_)}};
}

OrderedJson GenerateAnswerBuilder::DescribeToken(int32_t id, float log_probability) const {
  return {{"id", id}, {"token", codec_.BytesOf(id)}, {"logprob", log_probability}};
}

OrderedJson GenerateAnswerBuilder::Describe(const SampleDetails& details) const {
  OrderedJson sample = {{"finish_reason", ToString(details.finish_reason)},
                        {"prompt_tokens", details.prompt_tokens},
                        {"reused_tokens", details.reused_tokens},
                        {"ids", details.ids}};
  for (size_t i = 0; i < details.log_probabilities.size(); ++i) {
    OrderedJson token = DescribeToken(details.ids[i], details.log_probabilities[i]);
    if (!details.token_bytes[i].empty()) token["token"] = details.token_bytes[i];
    if (!details.top_tokens.empty()) {
      for (const auto& [id, log_probability] : details.top_tokens[i])
        token["top"].push_back(DescribeToken(id, log_probability));
    }
    sample["logprobs"].push_back(std::move(token));
  }
  return sample;
}

}  // namespace paddle_lite
