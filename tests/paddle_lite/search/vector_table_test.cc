#include "paddle_lite/search/store/vector_table.h"

#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>
#include <set>

#include "math/cpu/byte_dots.h"
#include "paddle_lite/search/store/document_store.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

TEST(ByteDotsTest, EqualsAPlainLoop) {
  std::mt19937 random(1);
  for (const int64_t length : {32, 96, 1056}) {
    const int64_t stride = length + 8;
    std::vector<int8_t> table(20 * stride);
    for (int8_t& value : table) value = static_cast<int8_t>(random());
    const std::vector<int32_t> rows = {19, 0, 3, 3, 7, 1, 2, 18, 4, 5, 6};
    std::vector<float> dots(rows.size());
    cpu::ByteDots(std::span(table).first(length), table.data(), stride, rows, dots.data());
    for (size_t i = 0; i < rows.size(); ++i) {
      EXPECT_EQ(dots[i],
                static_cast<float>(std::inner_product(table.begin(), table.begin() + length,
                                                      table.begin() + rows[i] * stride, 0)));
    }
  }
}

class VectorTableTest : public testing::Test, protected TempFolder {
 protected:
  static constexpr int64_t kWidth = 12;

  std::vector<float> RandomVector() {
    std::vector<float> vector(kWidth);
    for (float& value : vector) value = std::normal_distribution<float>()(random_);
    vector[0] += common_part_;
    const float norm = std::sqrt(DotProduct(vector, vector));
    for (float& value : vector) value /= norm;
    return vector;
  }

  void Insert(int count, int threads = 1) {
    writer_.Write([&] {
      for (int i = 0; i < count; ++i) {
        const std::vector<float> vector = RandomVector();
        live_[writer_.vectors().Insert(DigestOf(std::to_string(texts_++)), vector)] = vector;
      }
      writer_.vectors().Link(count, threads);
    });
  }

  void Erase(size_t count) {
    std::vector<std::pair<int32_t, std::vector<float>>> gone;
    std::ranges::sample(live_, std::back_inserter(gone), static_cast<int64_t>(count), random_);
    writer_.Write([&] {
      for (const auto& [node, vector] : gone) writer_.vectors().Erase(node);
    });
    for (const auto& [node, vector] : gone) live_.erase(node);
  }

  static std::vector<ScoredNode> Search(DocumentStore& store, const VectorTable::Query& query) {
    std::vector<ScoredNode> found;
    store.Read([&] { found = store.vectors().Search(query); });
    return found;
  }

  // The share of the true best 10 that a narrow search finds. Each score has to be exact.
  double Recall(DocumentStore& store, bool exact = false, const NodeSet* allowed = nullptr) {
    constexpr int kQueries = 50;
    int hits = 0;
    for (int i = 0; i < kQueries; ++i) {
      const std::vector<float> query = RandomVector();
      std::set<ScoredNode> all;
      for (const auto& [node, vector] : live_) {
        if (allowed == nullptr || allowed->has[node]) all.insert({DotProduct(query, vector), node});
      }
      for (const ScoredNode& found : Search(store, {query, 10, 16, exact, allowed})) {
        EXPECT_TRUE(all.contains(found));
        hits += found < *std::next(all.begin(), 10) ? 1 : 0;
      }
    }
    return hits / (10.0 * kQueries);
  }

  StoreSettings settings_{.width = kWidth};
  DocumentStore writer_{PathOf("a.db"), &settings_};
  std::map<int32_t, std::vector<float>> live_;
  std::mt19937 random_{1};
  int texts_ = 0;
  float common_part_ = 0;
};

TEST_F(VectorTableTest, TheGraphStaysGoodThroughChangesAndOtherConnectionsFollow) {
  Insert(3000);
  DocumentStore reader(PathOf("a.db"));
  EXPECT_GT(Recall(reader), 0.95);
  for (int round = 0; round < 6; ++round) {
    Erase(1000);
    EXPECT_GT(Recall(reader), 0.93);
    Insert(1000);
  }
  EXPECT_EQ(writer_.vectors().slots(), 3000);
  EXPECT_GT(Recall(reader), 0.95);
  Erase(2500);
  DocumentStore fresh(PathOf("a.db"));
  for (DocumentStore* store : {&writer_, &reader, &fresh}) {
    EXPECT_GT(Recall(*store), 0.93);
    EXPECT_EQ(Recall(*store, /*exact=*/true), 1);
  }
  Erase(live_.size());
  EXPECT_TRUE(Search(reader, {RandomVector(), 10, 16, false, nullptr}).empty());
  Insert(500);
  EXPECT_GT(Recall(reader), 0.95);
}

TEST_F(VectorTableTest, AFilterAppliesBeforeTheBestAreChosen) {
  Insert(3000);
  // The first is walked, the second scanned, and the third lies far from most queries.
  const std::vector<std::function<bool(int32_t)>> filters = {
      [](int32_t node) { return node % 2 == 0; }, [](int32_t node) { return node % 100 == 0; },
      [&](int32_t node) { return live_[node][0] > 0.05F; }};
  for (const auto& allows : filters) {
    NodeSet allowed;
    for (int32_t node = 0; node < 3000; ++node) {
      allowed.has.push_back(allows(node));
      if (allows(node)) allowed.nodes.push_back(node);
    }
    EXPECT_GT(Recall(writer_, /*exact=*/false, &allowed), 0.95);
  }
}

TEST_F(VectorTableTest, VectorsThatPointNearlyOneWayAreToldApart) {
  common_part_ = 50;
  DocumentStore reader(PathOf("a.db"));
  reader.LoadGraph();
  Insert(3000);
  Insert(100);
  EXPECT_GT(Recall(reader), 0.95);
}

TEST_F(VectorTableTest, AFailedTransactionLeavesNoTraceInMemory) {
  Insert(600);
  EXPECT_THROW(writer_.Write([&] {
    for (int32_t node = 0; node < 500; ++node) writer_.vectors().Erase(node);
    throw Error("the disk is full");
  }),
               Error);
  EXPECT_GT(Recall(writer_), 0.95);
}

TEST(HnswTest, TheGraphDoesNotDependOnTheNumberOfThreads) {
  const auto links_with = [](int threads) {
    std::mt19937 random(1);
    Hnsw graph(8);
    graph.Grow(1000);
    std::vector<int32_t> nodes(1000);
    std::iota(nodes.begin(), nodes.end(), 0);
    std::vector<float> vector(8);
    std::vector<int8_t> code;
    for (const int32_t node : nodes) {
      for (float& value : vector) value = std::normal_distribution<float>()(random);
      graph.codes().Encode(vector, code);
      graph.SetCode(node, code);
    }
    graph.Insert(nodes, threads);
    std::vector<int32_t> links;
    for (const int32_t node : nodes)
      std::ranges::copy(graph.NeighborsOf(node, 0), std::back_inserter(links));
    return links;
  };
  EXPECT_GT(links_with(1).size(), 5000U);
  EXPECT_EQ(links_with(1), links_with(3));
}

}  // namespace
}  // namespace paddle_lite
