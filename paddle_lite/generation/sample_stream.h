#pragma once

#include <cstddef>
#include <string>

#include "paddle_lite/types/generation.h"

namespace paddle_lite {

// Passes a growing sample on to a host, each piece once: its reasoning, its text, and its calls.
class SampleStream {
 public:
  // Returns false if on_text asked to stop.
  bool Send(const GenerateHost& host, int sample, const std::string& text,
            const SampleDetails& details, bool ends);

 private:
  void SendCalls(const GenerateHost& host, int sample, const SampleDetails& details);

  // How much has been sent.
  size_t reasoning_bytes_ = 0;
  size_t text_bytes_ = 0;
  int calls_ = 0;
  size_t argument_bytes_ = 0;  // Of the last call that has been started.
};

}  // namespace paddle_lite
