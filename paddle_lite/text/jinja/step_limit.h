// Bounds the time and the memory that a template may take.
#pragma once

#include <cstddef>
#include <cstdint>

namespace paddle_lite::jinja {

// While one of these lives, its thread may spend this many steps. A step is one operation of a
// template, one item of a list, or a few dozen bytes that are read or written.
class StepLimit {
 public:
  explicit StepLimit(int64_t steps);
  ~StepLimit();
  StepLimit(const StepLimit&) = delete;
  StepLimit& operator=(const StepLimit&) = delete;
};

// These throw once the thread's limit is passed.
void Spend(size_t steps);
inline void SpendOnBytes(size_t count) { Spend(1 + count / 32); }

}  // namespace paddle_lite::jinja
