#pragma once

#include <functional>
#include <string>

#include "base/error.h"

namespace paddle_lite {

// The message of the Error that `action` throws.
inline std::string ErrorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace paddle_lite
