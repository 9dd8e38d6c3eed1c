#include "paddle_lite/text/jinja/step_limit.h"

#include <limits>

#include "base/check.h"

namespace paddle_lite::jinja {
namespace {

constexpr uint64_t kNoLimit = std::numeric_limits<uint64_t>::max();

struct StepCount {
  uint64_t limit = kNoLimit;
  uint64_t spent = 0;
};

thread_local StepCount step_count;

}  // namespace

StepLimit::StepLimit(int64_t steps) { step_count = {static_cast<uint64_t>(steps), 0}; }

StepLimit::~StepLimit() { step_count = {}; }

void Spend(size_t steps) {
  StepCount& count = step_count;
  if (steps > count.limit - count.spent) Fail("it takes more than {} steps", count.limit);
  count.spent += steps;
}

}  // namespace paddle_lite::jinja
