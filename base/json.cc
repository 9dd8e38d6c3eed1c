#include "base/json.h"

#include "base/check.h"
#include "base/json_limits.h"

namespace paddle_lite {

nlohmann::json ParseJson(std::string_view text) {
  CheckJsonLimits(text);
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view cause = error.what();  // It starts with the exception's own name.
    Fail("expected JSON: {}", cause.substr(cause.find(' ') + 1, 200));
  }
}

}  // namespace paddle_lite
