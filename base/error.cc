#include "base/error.h"

#include "base/escape.h"

namespace paddle_lite {

Error::Error(std::string_view message)
    : std::runtime_error(EscapeControls(message, KeepLayout::kIndentedLines)) {}

}  // namespace paddle_lite
