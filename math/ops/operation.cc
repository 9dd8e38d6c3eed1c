#include "math/ops/operation.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/check.h"

namespace paddle_lite::op {

void OperandCheck::FailOperand(std::string_view name, const Matrix& got,
                               const Matrix& expected) const {
  if (got && got.device() != device_) {
    FailRule(fmt::format("{} should be on the {}, but is on the {}", name, ToString(device_),
                         ToString(got.device())));
  }
  FailRule(fmt::format("{} should be {}, got {}", name, ToString(expected), ToString(got)));
}

void OperandCheck::FailRule(std::string_view rule) const {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(operation_.name(), nullptr, nullptr, nullptr), std::free);
  const std::string_view type = demangled ? demangled.get() : operation_.name();
  Fail("{}: {}", type.substr(type.rfind(':') + 1), rule);
}

}  // namespace paddle_lite::op
