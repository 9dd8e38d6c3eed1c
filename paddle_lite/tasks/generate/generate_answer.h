#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json.h"
#include "paddle_lite/generation/text_codec.h"
#include "paddle_lite/types/generation.h"

namespace paddle_lite {

// Gathers results into the JSON that schema::GenerateAnswer declares. It writes that directly,
// since reflection on each id would take as long as a small model takes to draw it.
class GenerateAnswerBuilder {
 public:
  explicit GenerateAnswerBuilder(const TextCodec& codec) : codec_(codec) {}

  void Add(const Generation& generation);
  OrderedJson Finish() &&;

 private:
  OrderedJson DescribeToken(int32_t id, float log_probability) const;
  OrderedJson Describe(const SampleDetails& details) const;

  const TextCodec& codec_;
  std::vector<std::string> texts_;
  int64_t tokens_ = 0;
  std::vector<std::string> unseen_;
  OrderedJson samples_ = OrderedJson::array();
};

}  // namespace paddle_lite
