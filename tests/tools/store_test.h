#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "paddle_lite/paddle_lite.h"
#include "tests/tools/published_model_test.h"

namespace paddle_lite {

class StoreTest : public PublishedModelTest {
 protected:
  using Ids = std::vector<std::string>;

  Store OpenStore(const std::string& name = "docs.db") const { return {model_, PathOf(name)}; }
  nlohmann::json RunIndex(const std::string& flags) const {
    return ResultOf("index --model=bert_sentences --threads=1 " + flags);
  }

  static Ids IdsOf(const std::vector<Hit>& hits) {
    Ids ids(hits.size());
    std::ranges::transform(hits, ids.begin(), &Hit::id);
    return ids;
  }
  // The ids of all the documents that the filter allows, sorted.
  static Ids Selected(Store& store, const std::string& where = "") {
    Ids ids = IdsOf(store.Search("cat", {.k = 1000, .mode = SearchMode::kVector, .where = where}));
    std::ranges::sort(ids);
    return ids;
  }

  Model model_ = Model::Load(PathOf("bert_sentences"), {.threads = 1});
};

}  // namespace paddle_lite
