#pragma once

#include "base/escape.h"
#include "paddle_lite/data/rows/row_reader.h"
#include "paddle_lite/types/run_options.h"

namespace paddle_lite {

// The host's on_notice, made safe to call: it is never null, and since notices quote users' data,
// it escapes their control characters.
inline Notice NoticeOf(const RunOptions& run) {
  return [on_notice = run.on_notice](const std::string& notice) {
    if (on_notice) on_notice(EscapeControls(notice));
  };
}

}  // namespace paddle_lite
