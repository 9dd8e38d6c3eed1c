#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "layers/registry.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {

// Whatever the bytes, `run` has to return or to throw an Error, soon and in little memory.
struct FuzzTarget {
  void (*run)(std::string_view bytes);
  std::vector<std::string> (*seeds)();  // Good inputs, for the fuzzer to start from.
};

using FuzzTargets = Registry<FuzzTarget>;

// For the readers that take a path.
const TempFolder& FuzzFolder();

}  // namespace paddle_lite

#define FUZZ_TARGET(name, run, seeds)                                       \
  [[maybe_unused]] static const bool paddle_lite_fuzz_##name = /* NOLINT */ \
      ::paddle_lite::FuzzTargets::Get().Add(#name, {run, seeds})
