#include "math/error.h"

#include "math/escape.h"

namespace paddle_lite {

Error::Error(std::string_view message)
    : std::runtime_error(EscapeControls(message, KeepLayout::kIndentedLines)) {}

}  // namespace paddle_lite
