#include <chrono>
#include <future>

#include "tests/cuda/gpu_test.h"

namespace paddle_lite {
namespace {

class GpuGraphTest : public GpuTest {
 protected:
  // Runs `operations` as a step, `count` times. Returns how often the host had to call them.
  int Replay(int count, const std::function<void()>& operations) {
    if (!step_) step_ = backend().NewReplayable();
    int calls = 0;
    for (int i = 0; i < count; ++i) {
      step_->Run([&] {
        ++calls;
        operations();
      });
    }
    return calls;
  }

  // Adds `rows` to `total`, by way of scratch memory in proportion to it.
  op::EpilogueBackward Count(int64_t rows, const Matrix& total) {
    return {.dy = Make(rows, 1, std::vector<float>(rows, 1)), .dbias = {total, WriteMode::kAdd}};
  }

  void Forget() { step_->Forget(); }

 private:
  std::unique_ptr<Replayable> step_;
};

TEST_F(GpuGraphTest, AStepIsRecordedOnceAndAgainAfterForget) {
  const Matrix x = Make(1, 1, {1});
  const Matrix sum = Make(1, 1, {0});
  const op::Gemm add_square{.a = x, .b = x, .c = {sum, WriteMode::kAdd}};
  EXPECT_EQ(Replay(5, [&] { backend().Run(add_square); }), 2);
  backend().Upload(std::vector{10.0F}, x);
  EXPECT_EQ(Replay(2, [&] { backend().Run(add_square); }), 0);
  Forget();
  EXPECT_EQ(Replay(3, [&] { backend().Run(op::Add{sum, x, sum}); }), 2);
  EXPECT_EQ(Read(sum)[0], 235);
}

TEST_F(GpuGraphTest, AStepIsRecordedAgainWhenTheScratchMemoryMoves) {
  const Matrix total = Make(1, 1, {0});
  const op::EpilogueBackward small = Count(300, total);
  Replay(3, [&] { backend().Run(small); });
  backend().Run(Count(10'000, total));
  EXPECT_EQ(Replay(2, [&] { backend().Run(small); }), 1);
  EXPECT_EQ(Read(total)[0], 11'500);
}

TEST_F(GpuGraphTest, AnErrorWhileRecordingLeavesTheBackendUsable) {
  const Matrix total = Make(1, 1, {0});
  const op::EpilogueBackward small = Count(300, total);
  const op::EpilogueBackward large = Count(10'000, total);
  Replay(1, [&] { backend().Run(small); });
  EXPECT_EQ(ErrorOf([&] { Replay(1, [&] { backend().Run(large); }); }),
            "a replayed step has other operands than before, but Forget was not called");
  Replay(2, [&] { backend().Run(small); });
  EXPECT_EQ(Read(total)[0], 900);
}

TEST_F(GpuGraphTest, AnotherThreadMayDropItsBackendDuringARecording) {
  const Matrix total = Make(1, 1, {0});
  const op::EpilogueBackward count = Count(1, total);
  std::unique_ptr<Backend> other = MakeGpuBackend();
  std::future<void> dropped;
  Replay(1, [&] { backend().Run(count); });
  Replay(2, [&] {
    dropped = std::async(std::launch::async, [&] { other = nullptr; });
    dropped.wait_for(std::chrono::milliseconds(200));  // It should not get past the recording.
    backend().Run(count);
  });
  dropped.get();
  EXPECT_EQ(Read(total)[0], 3);
}

TEST_F(GpuGraphTest, AStepThatSamplesOnTheHostIsNeverRecorded) {
  const op::SampleIds sample{
      {0, Make<int64_t>(1, 1, {0})}, {}, Make(1, 2, {0, 1}), Blank(1, 1, DType::kInt32)};
  EXPECT_EQ(Replay(4, [&] { backend().Run(sample); }), 4);
  EXPECT_EQ(Read<int32_t>(sample.ids)[0], 1);
}

}  // namespace
}  // namespace paddle_lite
