#include <cmath>

#include "tests/math/cases/backend_test.h"

namespace paddle_lite {
namespace {

constexpr int32_t kTableRows = 37;  // Few, so that ids repeat.

struct BagForm {
  Pooling pooling;
  int ids_in_row;
  bool ragged;
  int32_t padding_row;
};

const std::vector<BagForm> kBagForms = {{Pooling::kNone, 1, false, 2},
                                        {Pooling::kSum, 3, false, kNoRow},
                                        {Pooling::kMean, 2, true, 0},
                                        {Pooling::kMean, 1, false, 5},
                                        {Pooling::kMax, 1, true, 36}};

// One bag for each of the trial's rows. Ragged ones have 0 to 4 rows of ids.
Bags RandomBags(Trial& t, const BagForm& form, int32_t table_rows) {
  Bags bags{.first_id = 1, .padding_row = form.padding_row, .pooling = form.pooling};
  int64_t id_rows = t.rows();
  if (form.ragged) {
    std::vector<int32_t> offsets = {0};
    for (const int32_t length : t.RandomIds(t.rows(), 0, 5))
      offsets.push_back(offsets.back() + length);
    bags.offsets = t.Of(1, t.rows() + 1, offsets);
    id_rows = offsets.back();
  }
  t.set_contiguous(true);
  bags.ids = t.Of(id_rows, form.ids_in_row, t.RandomIds(id_rows * form.ids_in_row, 1, table_rows));
  t.set_contiguous(false);
  return bags;
}

op::Lookup RunRandomLookup(Trial& t, const BagForm& form, int32_t table_rows = kTableRows) {
  op::Lookup lookup{t.Input(table_rows, t.cols()), RandomBags(t, form, table_rows), t.Output()};
  if (form.pooling == Pooling::kMax) lookup.winners = t.Output(t.rows(), t.cols(), DType::kInt32);
  t.Run(lookup);
  return lookup;
}

// A sparse gradient's rows may be in any order, so it is made dense for the comparison. In add
// mode, it first receives the gradient of another lookup.
void RunLookupBackward(Trial& t, const BagForm& form, int32_t table_rows) {
  const op::Lookup lookup = RunRandomLookup(t, form, table_rows);
  const Bags earlier = RandomBags(t, kBagForms[0], table_rows);
  const int64_t room = earlier.ids.size() + lookup.bags.ids.size();
  SparseRows dtable{.count = t.Output(1, 1, DType::kInt32),
                    .values = t.Unspecified(room, t.cols())};
  t.set_contiguous(true);
  dtable.rows = t.Unspecified(room, 1, DType::kInt32);
  t.set_contiguous(false);
  if (t.mode() == WriteMode::kAdd) t.Run(op::LookupBackward{earlier, {}, t.Input(), dtable});
  t.Run(op::LookupBackward{lookup.bags, lookup.winners, t.Input(), dtable, t.mode()});
  t.Run(op::ScatterRows{dtable, t.Result(table_rows, t.cols())});
}

TEST_P(BackendTest, LookupAndItsGradient) {
  for (const BagForm& form : kBagForms) {
    CompareShapes([&](Trial& t) { RunLookupBackward(t, form, kTableRows); });
  }
}

TEST_P(BackendTest, LookupInAFloat16Table) {
  for (const BagForm& form : kBagForms) {
    CompareShapes([&](Trial& t) {
      const std::vector<float> values = t.RandomFloats(kTableRows * t.cols(), -1, 1);
      const Matrix table =
          t.Of(kTableRows, t.cols(), std::vector<Half>(values.begin(), values.end()));
      op::Lookup lookup{table, RandomBags(t, form, kTableRows), t.Output()};
      if (form.pooling == Pooling::kMax)
        lookup.winners = t.Output(t.rows(), t.cols(), DType::kInt32);
      t.Run(lookup);
    });
  }
}

TEST_P(BackendTest, LookupGradientOfManyIdsThatSeldomRepeat) {
  Compare(3001, 2, [](Trial& t) { RunLookupBackward(t, kBagForms[1], 70'000); });
}

TEST_P(BackendTest, LookupGradientOfIdsThatAreEachUsedHundredsOfTimes) {
  for (const BagForm& form : {kBagForms[1], kBagForms[2]})
    Compare(301, 5, [&](Trial& t) { RunLookupBackward(t, form, /*table_rows=*/4); });
}

TEST_P(BackendTest, RepeatedIdsGiveOneRowSummedInTheirOrder) {
  const SparseRows dtable{Blank(1, 1, DType::kInt32), Blank(4, 1, DType::kInt32), Blank(4, 1)};
  // If these were summed pairwise or in reverse, the 3 would be lost to rounding.
  Run(op::LookupBackward{.bags = {.ids = Make<int32_t>(4, 1, {0, 0, 0, 0})},
                         .dy = Make(4, 1, {1, 1e30F, -1e30F, 3}),
                         .dtable = dtable});
  EXPECT_EQ(Read<int32_t>(dtable.count)[0], 1);
  EXPECT_EQ(Read<int32_t>(dtable.rows)[0], 0);
  EXPECT_EQ(Read(dtable.values)[0], 3);
}

TEST_P(BackendTest, AddingToASparseGradientWithoutRoomIsReported) {
  op::LookupBackward backward{
      .bags = {.ids = Make<int32_t>(2, 1, {4, 5})},
      .dy = Make(2, 1, {1, 2}),
      .dtable = {Blank(1, 1, DType::kInt32), Blank(3, 1, DType::kInt32), Blank(3, 1)}};
  Run(backward);
  backward.bags.ids = Make<int32_t>(2, 1, {6, 7});
  backward.mode = WriteMode::kAdd;
  EXPECT_EQ(FailureOf(backward), "LookupBackward: dtable needs room for 4 rows, has 3");
}

TEST_P(BackendTest, IdsNeverPassThroughAFloat) {
  constexpr int32_t kId = 16'777'217;
  const Bags bags{.ids = Make<int32_t>(1, 1, {kId}), .first_id = kId - 1};
  const Matrix y = Blank(1, 1);
  Run(op::Lookup{Make(3, 1, {10, 11, 12}), bags, y});
  EXPECT_EQ(Read(y)[0], 11);

  const SparseRows dtable{Blank(1, 1, DType::kInt32), Blank(1, 1, DType::kInt32), Blank(1, 1)};
  Run(op::LookupBackward{.bags = {.ids = bags.ids}, .dy = y, .dtable = dtable});
  EXPECT_EQ(Read<int32_t>(dtable.rows)[0], kId);
}

TEST_P(BackendTest, PoolingLeavesOutPaddingAndGivesZerosForNothing) {
  const auto pooled = [&](Pooling pooling) {
    const Bags bags{Make<int32_t>(4, 1, {1, 0, 2, 0}), Make<int32_t>(1, 4, {0, 3, 3, 4}), 0, 0,
                    pooling};
    const Matrix y = Blank(3, 1);
    Run(op::Lookup{Make(3, 1, {100, -1, -3}), bags, y, Blank(3, 1, DType::kInt32)});
    return Read(y);
  };
  EXPECT_THAT(pooled(Pooling::kSum), AreNear({-4, 0, 0}));
  EXPECT_THAT(pooled(Pooling::kMean), AreNear({-2, 0, 0}));
  EXPECT_THAT(pooled(Pooling::kMax), AreNear({-1, 0, 0}));
}

TEST_P(BackendTest, MaxPoolingKeepsNan) {
  const Matrix y = Make(3, 1, {0, 0, 0});
  Run(op::Lookup{
      Make(3, 1, {NAN, 1, 2}),
      {.ids = Make<int32_t>(3, 3, {0, 1, 2, 1, 0, 2, 2, 1, 0}), .pooling = Pooling::kMax},
      y,
      Blank(3, 1, DType::kInt32)});
  for (const float value : Read(y)) EXPECT_TRUE(std::isnan(value));
}

TEST_P(BackendTest, TheFirstIdOutsideTheTableIsReported) {
  const auto failure = [&](int32_t id) {
    const Bags bags{
        .ids = Make<int32_t>(3, 2, {1, 3, id, 55, 66, 2}), .first_id = 1, .pooling = Pooling::kSum};
    return FailureOf(op::Lookup{Make(3, 1, {1, 2, 3}), bags, Blank(3, 1)});
  };
  EXPECT_EQ(failure(0), "row 1: id 0 is outside the range 1 to 3");
  EXPECT_EQ(failure(4), "row 1: id 4 is outside the range 1 to 3");
  EXPECT_EQ(failure(INT32_MIN), "row 1: id -2147483648 is outside the range 1 to 3");
}

}  // namespace
}  // namespace paddle_lite
