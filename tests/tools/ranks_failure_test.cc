// How a job of several ranks starts, and how it ends when something goes wrong.

#include "base/cgroup.h"
#include "tests/tools/ranks_test.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class RanksFailureTest : public RanksTest {
 protected:
  RanksFailureTest() {
    WriteSamples(37);
    WriteNetwork(kMlp);
  }

  // Two ranks, in whose command `$rank` is the number of each.
  std::string EachRunning(const std::string& command) const {
    Write("rank.sh", "rank=$OMPI_COMM_WORLD_RANK; echo $$ > pid$rank; exec " + command);
    return Mpirun(2) + "sh rank.sh";
  }

  // Expects the job to fail with just one message, and returns that.
  std::string OneErrorOf(const std::string& command) const {
    const Outcome outcome = Shell(command);
    EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
    EXPECT_EQ(outcome.out, "");
    const size_t start = std::min(outcome.err.find("error: "), outcome.err.size());
    EXPECT_EQ(outcome.err.rfind("error: "), start) << outcome.err;
    return outcome.err.substr(start, outcome.err.find('\n', start) - start);
  }

  // Starts a run that would take days, and sends a signal to rank 1 once there is a checkpoint.
  // The file `seconds` gets how long the job then took to end.
  std::string SignalledWhileTraining(const std::string& signal,
                                     const std::string& flags = "") const {
    return EachRunning(TrainInto("out --num_passes=100000000 " + flags)) +
           " & job=$!; until set -- out/checkpoint-*.safetensors; [ -e $1 ]; do kill -0 $job || "
           "exit 9; "
           "sleep 0.01; done; start=$(date +%s); kill -" +
           signal +
           " $(cat pid1); wait $job; code=$?; echo $(($(date +%s) - start)) > seconds; exit $code";
  }

  // Resumes "out" for a pass or two more, and compares it with a run that nothing broke off.
  void ExpectResumingToFinish() const {
    std::vector<std::string> names = List("out");
    std::erase_if(names, [](const std::string& name) {
      return !name.starts_with("checkpoint-") || !name.ends_with(".safetensors");
    });
    ASSERT_FALSE(names.empty());
    const int step = std::stoi(names.back().substr(names.back().find('-') + 1));
    const std::string passes = fmt::format(" --num_passes={}", step / 5 + 2);
    EXPECT_THAT(SucceedOn(2, TrainInto("out --resume") + passes).err,
                HasSubstr("resuming from out/" + names.back()));
    SucceedOn(2, TrainInto("whole") + passes);
    EXPECT_EQ(LargestGap("whole", "out"), 0);
  }
};

TEST_F(RanksFailureTest, AKilledRankEndsTheJobAndResumingFinishesIt) {
  WriteNetwork(kMlp, "batch_size: 8 checkpoint { every_steps: 7 }");
  EXPECT_THAT(Shell(SignalledWhileTraining("KILL")).exit_code, testing::AnyOf(1, 137));
  EXPECT_LT(std::stoi(Read("seconds")), 30);
  ExpectResumingToFinish();
}

// The clocks of the ranks pass the time for a checkpoint at different steps.
TEST_F(RanksFailureTest, ASignalToOneRankStopsAllAtOneStep) {
  WriteNetwork(kMlp, "batch_size: 8 checkpoint { every_minutes: 0.0002 }");
  EXPECT_THAT(OneErrorOf(SignalledWhileTraining("TERM")),
              AllOf(HasSubstr("stopped by a signal to another rank"), HasSubstr("saved out/")));
  ExpectResumingToFinish();
}

TEST_F(RanksFailureTest, AFrozenRankEndsTheJobAfterTheTimeout) {
  WriteNetwork(kMlp, "batch_size: 8 checkpoint { every_steps: 7 }");
  const Outcome outcome =
      Shell(SignalledWhileTraining("STOP", "--rank_timeout=$((rank ? 100 : 2))"));
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("waited 2 seconds for the other ranks"));
}

TEST_F(RanksFailureTest, AnErrorOnOneRankEndsTheJobWithItsMessage) {
  WriteSamples(37, "data0.safetensors");
  EXPECT_THAT(OneErrorOf(EachRunning(TrainInto("out --train_data=data$rank.safetensors"))),
              HasSubstr("error: rank 1: data1.safetensors: cannot open"));
}

TEST_F(RanksFailureTest, RanksWithDifferentDataAreRefused) {
  WriteSamples(37, "data0.safetensors");
  WriteSamples(36, "data1.safetensors");
  EXPECT_THAT(OneErrorOf(EachRunning(TrainInto("out --train_data=data$rank.safetensors"))),
              HasSubstr("error: the training data differs between ranks 0 and 1"));
}

// The second of the two samples overflows, so only rank 1 sees where that begins.
TEST_F(RanksFailureTest, ALossThatIsNotFiniteIsTracedToItsLayerOnAnyRank) {
  WriteSafetensors(PathOf("data.safetensors"), {{"x", FloatTensor({2, 1}, {1, 1e30F})}});
  WriteNetwork(R"(
    layer { name: "x" type: "data" data { shape: 1 } }
    layer { name: "square" type: "multiply" input: ["x", "x"] }
    layer { name: "norm" type: "batch_norm" input: "square" }
    layer { name: "loss" type: "square_error" input: ["norm", "x"] })",
               "batch_size: 2 shuffle: false");
  EXPECT_THAT(OneErrorOf(Mpirun(2) + TrainInto("out")),
              AllOf(HasSubstr("step 1: the loss is not finite"), HasSubstr("layer \"square\"")));
}

TEST_F(RanksTest, RanksShareTheCoresOfTheirMachine) {
  WriteNetwork(kMlp);
  const Outcome outcome =
      SucceedOn(2, "paddle_trainer time --config=net.prototxt --seconds=0.01 --json");
  EXPECT_EQ(nlohmann::json::parse(outcome.out)["threads"], std::max(UsableCpuCount() / 2, 1));
}

class PlainRunTest : public RanksFailureTest {
  void SetUp() override {}  // These need no MPI.
};

TEST_F(PlainRunTest, LoadsNoMpi) {
  for (const std::string& command :
       {TrainInto("plain"), "SLURM_STEP_NUM_TASKS=2 " + TrainInto("task"),
        "OMPI_COMM_WORLD_SIZE=2 " + TrainInto("alone --nompi")}) {
    EXPECT_THAT(SucceedOn(1, "LD_DEBUG=files " + command).err,
                AllOf(HasSubstr("file=libpaddle_lite.so"),
                      Not(testing::ContainsRegex("file=lib(mpi|paddle_lite_mpi)"))));
  }
}

TEST_F(PlainRunTest, ABuildWithoutMpiSaysSoUnderALauncher) {
  // A copy of the library looks for the module beside itself.
  EXPECT_THAT(
      OneErrorOf(
          "cp \"$(dirname \"$(command -v paddle_trainer)\")\"/../lib/libpaddle_lite.so* . && "
          "LD_LIBRARY_PATH=$PWD OMPI_COMM_WORLD_SIZE=2 " +
          TrainInto("out")),
      HasSubstr("this build of paddle_lite has no MPI module"));
}

}  // namespace
}  // namespace paddle_lite
