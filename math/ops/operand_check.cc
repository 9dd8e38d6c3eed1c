#include "math/ops/operand_check.h"

#include "base/check.h"

namespace paddle_lite::op {

void OperandCheck::FailOperand(std::string_view name, const Matrix& got,
                               const Matrix& expected) const {
  Require(!got || got.device() == device_, "{}: {} should be on the {}, but is on the {}",
          operation_, name, ToString(device_), ToString(got.device()));
  Fail("{}: {} should be {}, got {}", operation_, name, ToString(expected), ToString(got));
}

void OperandCheck::FailRule(std::string_view rule) const { Fail("{}: {}", operation_, rule); }

}  // namespace paddle_lite::op
