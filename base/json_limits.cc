#include "base/json_limits.h"

#include "base/check.h"

namespace paddle_lite {

int64_t CheckJsonLimits(std::string_view json) {
  int64_t depth = 0;
  int64_t values = 1;
  bool in_string = false;
  for (size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++at;
    } else if (c == '[' || c == '{') {
      Require(++depth <= kMaxNesting, "JSON may be nested at most {} deep", kMaxNesting);
      ++values;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if (c == ',') {
      ++values;
    }
    Require(values <= kMaxJsonValues, "JSON may hold at most {} values", kMaxJsonValues);
  }
  return values;
}

}  // namespace paddle_lite
