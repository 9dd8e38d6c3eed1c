// An interpreter for the Jinja of chat templates, set up as transformers sets it up. A template may
// come from anyone: it reaches nothing but its variables and the clock, and its work is bounded.
#pragma once

#include <cstdint>
#include <string_view>

#include "paddle_lite/text/jinja/syntax_tree.h"
#include "paddle_lite/text/jinja/value.h"

namespace paddle_lite::jinja {

// It never changes once parsed, so any number of threads may render it. Errors name their line.
class Template {
 public:
  static constexpr size_t kMaxBytes = 1 << 20;

  explicit Template(std::string_view source);
  Template(const Template&) = delete;
  Template& operator=(const Template&) = delete;

  // See StepLimit for what a step is.
  TracedText Render(const Dict& variables, int64_t max_steps) const;

 private:
  SyntaxTree tree_;
};

}  // namespace paddle_lite::jinja
