// libFuzzer's entry points. It passes over flags with two dashes, which leaves those to us:
//   paddle_lite_fuzzer --list
//   paddle_lite_fuzzer --target=NAME [LIBFUZZER_FLAG...] CORPUS_FOLDER_OR_FILE

#include <cstdlib>
#include <fstream>

#include "tests/fuzz/target.h"

namespace paddle_lite {
namespace {

const FuzzTarget* chosen_target = nullptr;

void ChooseTarget(std::span<char*> arguments) {
  constexpr std::string_view kTargetFlag = "--target=";
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(kTargetFlag))
      chosen_target = &FuzzTargets::Get().Find(std::string(argument.substr(kTargetFlag.size())));
  }
  if (chosen_target == nullptr) {
    for (const std::string& name : FuzzTargets::Get().Types()) fmt::print("{}\n", name);
    std::exit(0);
  }
  const std::filesystem::path corpus = arguments.back();
  if (!is_directory(corpus)) return;
  for (int number = 0; const std::string& seed : chosen_target->seeds())
    std::ofstream(corpus / fmt::format("seed_{}", ++number), std::ios::binary) << seed;
}

}  // namespace

const TempFolder& FuzzFolder() {
  static const TempFolder kFolder;
  return kFolder;
}

}  // namespace paddle_lite

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  paddle_lite::ChooseTarget({*argv, static_cast<size_t>(*argc)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    paddle_lite::chosen_target->run({data, size});
  } catch (const paddle_lite::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is no finding.
  }
  return 0;
}
