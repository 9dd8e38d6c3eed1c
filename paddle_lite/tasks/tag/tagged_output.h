#pragma once

#include <set>
#include <string>
#include <vector>

#include "paddle_lite/tasks/tag/tagger.h"
#include "paddle_lite/types/prediction.h"

namespace paddle_lite {

// Holds what a tagger's Output points to.
class TaggedOutput {
 public:
  void Assign(std::span<const TaggedSentence> sentences, std::span<const std::string> names,
              Output& output);

 private:
  std::vector<TaggedSentence> sentences_;
  std::set<std::string> span_types_;
  Column logits_;
  std::vector<Label> labels_;
  std::vector<Entity> words_;
  std::vector<std::vector<Entity>> entities_;
};

}  // namespace paddle_lite
