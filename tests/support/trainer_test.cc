#include "tests/support/trainer_test.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>

namespace paddle_lite {

Outcome TrainerTest::Shell(const std::string& command) const {
  const TempFolder captured;
  const char* other_build = std::getenv("PADDLE_LITE_BIN_DIR");  // Such as one with sanitizers.
  const std::string line =
      fmt::format("cd '{}' && PATH='{}':$PATH && ({}) </dev/null >'{}' 2>'{}'", path().string(),
                  other_build != nullptr ? other_build : PADDLE_LITE_BIN_DIR, command,
                  captured.PathOf("out"), captured.PathOf("err"));
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), captured.Read("out"),
          captured.Read("err")};
}

Outcome TrainerTest::Succeed(const std::string& arguments) const {
  Outcome outcome = Shell("paddle_trainer " + arguments);
  EXPECT_EQ(outcome.exit_code, 0) << arguments << '\n' << outcome.err;
  return outcome;
}

nlohmann::json TrainerTest::ResultOf(const std::string& arguments) const {
  const std::string out = Succeed(arguments + " --json").out;
  return nlohmann::json::parse(out.substr(out.rfind('\n', out.size() - 2) + 1));
}

std::string TrainerTest::FailureOf(const std::string& arguments) const {
  const Outcome outcome = Shell("paddle_trainer " + arguments);
  EXPECT_EQ(outcome.exit_code, 1) << arguments << '\n' << outcome.out << outcome.err;
  return outcome.err;
}

}  // namespace paddle_lite
