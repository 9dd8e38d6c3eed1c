// What the library leaves as it was in its host.

#include <dlfcn.h>
#include <unistd.h>

#include <cfenv>
#include <clocale>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "tests/paddle_lite/api/served_model.h"

namespace paddle_lite {
namespace {

class GuestTest : public ServingTest {
 protected:
  // Trains, saves, loads and predicts, on two threads, and also fails once.
  std::string UseEverything() const {
    PriceModel().Save(PathOf("model.safetensors"));
    const Model model = Model::Load(PathOf("model.safetensors"), {.threads = 2});
    std::ostringstream lines;
    model.Predict({Write("in.csv", "width,height,wood\n1.5,5.5,oak\n")}, lines);
    Predictor predictor(model, {.threads = 2});
    const float price = predictor.Predict({{"size", {1.5, 5.5}}, {"wood", "oak"}}).floats[0];
    return Read("model.safetensors") + lines.str() + std::to_string(std::bit_cast<int>(price)) +
           ErrorOf([] { Config::Parse("optimizer { learning_rate: 0,5 }"); });
  }

  Model WideProduct() const {
    return WithWeights(
        R"(layer { name: "x" type: "data" data { shape: 768 } }
           layer { name: "y" type: "fc" input: "x" size: 768 bias: false })",
        {{"y.weight", FloatTensor({768, 768}, std::vector<float>(768 * 768, 1))}});
  }
};

std::vector<uintptr_t> SignalHandlers() {
  std::vector<uintptr_t> handlers;
  for (int signal = 1; signal <= SIGSYS; ++signal) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    handlers.push_back(reinterpret_cast<uintptr_t>(action.sa_handler));
  }
  return handlers;
}

bool OtherThreadsSleep() {
  return std::ranges::all_of(std::filesystem::directory_iterator("/proc/self/task"),
                             [](const auto& task) {
                               std::string status;
                               std::getline(std::ifstream(task.path() / "stat"), status);
                               return task.path().filename() == std::to_string(gettid()) ||
                                      status.find(") S ") != std::string::npos;
                             });
}

TEST_F(GuestTest, NothingIsPrintedAndNoHandlerOrModeChanges) {
  const std::vector<uintptr_t> handlers = SignalHandlers();
  std::fesetround(FE_TOWARDZERO);
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  UseEverything();
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(std::fegetround(), FE_TOWARDZERO);
  std::fesetround(FE_TONEAREST);
  const volatile float subnormal = 1e-40F;
  EXPECT_NE(std::bit_cast<uint32_t>(subnormal * 2), 0U);
  EXPECT_EQ(SignalHandlers(), handlers);
}

TEST_F(GuestTest, AGermanLocaleChangesNoNumberAndStays) {
  const std::string expected = UseEverything();
  const std::string make = "localedef -i de_DE -f ISO-8859-1 " + PathOf("de_test");
  if (std::system(make.c_str()) != 0) GTEST_SKIP() << "it needs Debian's `locales`";
  setenv("LOCPATH", path().c_str(), 1);
  ASSERT_NE(std::setlocale(LC_ALL, "de_test"), nullptr);
  const std::string got = UseEverything();
  EXPECT_STREQ(std::localeconv()->decimal_point, ",");
  std::setlocale(LC_ALL, "C");
  unsetenv("LOCPATH");
  EXPECT_EQ(got, expected);
}

TEST_F(GuestTest, ThereAreOnlyTheThreadsAskedForAndIdleOnesSleep) {
  const auto threads = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
  };
  const int64_t before = threads();
  const Model model = WideProduct();
  const Predictor alone(model);
  EXPECT_LE(threads(), before);
  Predictor team(model, {.threads = 3});
  team.Predict(std::vector<float>(768, 1));
  EXPECT_LE(threads(), before + 2);
  for (int waits = 0; waits < 1000 && !OtherThreadsSleep(); ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_TRUE(OtherThreadsSleep());
}

TEST_F(GuestTest, OpenBlasIsSetToOneThreadUnlessItIsTurnedOff) {
  const auto set = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "openblas_set_num_threads"));
  const auto get = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "openblas_get_num_threads"));
  set(2);
  if (get() != 2) GTEST_SKIP() << "this OpenBLAS has no threads";
  Trainer trainer(Config::Parse(R"(optimizer { type: "sgd" } batch_size: 768 model {
      layer { name: "x" type: "data" data { shape: 768 } }
      layer { name: "target" type: "data" data { shape: 768 } }
      layer { name: "y" type: "fc" input: "x" bias: false }
      layer { name: "loss" type: "square_error" input: ["y", "target"] } })"));
  const std::vector<float> zeros(768 * 768, 0);
  const std::vector<float> twos(768 * 768, 2);
  for (const bool use : {false, true}) {
    UseOpenBlas(use);
    EXPECT_NEAR(trainer.Step({{"x", zeros}, {"target", twos}}), 4, 1e-5);
    EXPECT_EQ(get(), use ? 1 : 2);
  }
}

}  // namespace
}  // namespace paddle_lite
