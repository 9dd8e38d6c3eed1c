#include "tests/cuda/gpu_test.h"

namespace paddle_lite {
namespace {

class GpuFaultTest : public GpuTest {
 protected:
  // In a table of three rows.
  op::Lookup LookupOf(const std::vector<int32_t>& ids) {
    return {
        Make(3, 1, {1, 2, 3}), {.ids = Make(std::ssize(ids), 1, ids)}, Blank(std::ssize(ids), 1)};
  }

  std::string NextFault() {
    return ErrorOf([&] { backend().Wait(); });
  }
};

TEST_F(GpuFaultTest, TheFirstFaultComesOnceWithItsPlace) {
  const op::Lookup first = LookupOf({0, 1, 7});
  backend().SetPlace("first");
  backend().Run(first);
  backend().SetPlace("second");
  backend().Run(LookupOf({-1}));
  EXPECT_THAT([&] { Read(first.y); }, testing::ThrowsMessage<PlacedError>(testing::StrEq(
                                          "first: row 2: id 7 is outside the range 0 to 2")));
  EXPECT_EQ(NextFault(), "(no error)");
  EXPECT_EQ(FailureOf(LookupOf({3})), "second: row 0: id 3 is outside the range 0 to 2");
}

TEST_F(GpuFaultTest, ALaterReplayDoesNotReplaceTheFault) {
  const op::Lookup lookup = LookupOf({0, 0});
  const std::unique_ptr<Replayable> step = backend().NewReplayable();
  for (const std::vector<int32_t>& ids : {std::vector{0, 0}, {0, 0}, {0, 5}, {4, 0}}) {
    backend().Upload(ids, lookup.bags.ids);
    step->Run([&] { backend().Run(lookup); });
  }
  EXPECT_EQ(NextFault(), "row 1: id 5 is outside the range 0 to 2");
}

TEST_F(GpuFaultTest, AnEarlierFaultComesBeforeTheHostSamplers) {
  backend().Run(LookupOf({9}));
  EXPECT_EQ(FailureOf(op::SampleIds{
                {0, Make<int64_t>(1, 1, {0})}, {}, Make(1, 1, {0}), Blank(1, 1, DType::kInt32)}),
            "row 0: id 9 is outside the range 0 to 2");
}

TEST_F(GpuFaultTest, BadIdsChangeNoWeightAndTouchNothingOutsideTheTable) {
  const op::Lookup lookup = LookupOf({1, 3, -1, INT32_MAX, INT32_MIN});
  const SparseRows dtable{Blank(1, 1, DType::kInt32), Blank(5, 1, DType::kInt32), Blank(5, 1)};
  // The table is the first three of these.
  const Matrix weights = Make(4, 1, {1, 1, 1, 1});
  const Matrix dense = Make(4, 1, {9, 9, 9, 9});
  const std::vector<UpdateTarget> targets = {
      {.value = weights.Rows(0, 3), .sparse_gradient = dtable}};
  const op::Update update{.rates = Make(1, 3, {1, 1, 1}), .targets = targets};

  backend().Run(lookup);
  backend().Run(op::LookupBackward{lookup.bags, {}, Make(5, 1, {5, 5, 5, 5, 5}), dtable});
  backend().Run(op::ScatterRows{dtable, dense.Rows(0, 3)});
  EXPECT_EQ(FailureOf(update), "row 1: id 3 is outside the range 0 to 2");
  EXPECT_THAT(Read(dense), AreNear({0, 5, 0, 9}));
  EXPECT_THAT(Read(weights), AreNear({1, 1, 1, 1}));
  Run(update);
  EXPECT_THAT(Read(weights), AreNear({1, -4, 1, 1}));
}

}  // namespace
}  // namespace paddle_lite
