// A request as JSON, and each of its options as a flag. No request is run.
#include "paddle_lite/paddle_lite.h"
#include "tests/fuzz/target.h"

namespace paddle_lite {
namespace {

void FuzzRequest(std::string_view bytes) {
  // An option of JSON would open the file that a string names, which may be a terminal.
  if (bytes.find("/dev") != std::string_view::npos ||
      bytes.find("\"-\"") != std::string_view::npos || (bytes.size() == 3 && bytes[2] == '-'))
    return;
  if (bytes.starts_with('{')) {
    Request::Parse(bytes);
  } else if (bytes.size() >= 2) {
    // The first two bytes choose a command and an option.
    const std::vector<std::string> commands = Commands();
    const CommandInfo command = DescribeCommand(
        commands[static_cast<unsigned char>(bytes[0]) % commands.size()], /*with_help=*/false);
    const OptionInfo& option =
        command.options[static_cast<unsigned char>(bytes[1]) % command.options.size()];
    Request(command.name).SetFromFlag(option.name, std::string(bytes.substr(2)));
  }
}

std::vector<std::string> RequestSeeds() {
  return {R"({"command": "generate", "stop": ["a"], "top_p": 0.5, "count": 2, "chat": true})",
          R"({"command": "train", "train_data": [{"a": 1}], "task": "regression", "drop": "b"})",
          "ab-1.5e3", R"(cd["a", "b"])"};
}

FUZZ_TARGET(request, FuzzRequest, RequestSeeds);

}  // namespace
}  // namespace paddle_lite
