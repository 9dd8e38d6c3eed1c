#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace paddle_lite {

// JSON that is being written. Its members stay in the order in which they were added.
using OrderedJson = nlohmann::ordered_json;

// Throws an Error if the text is no JSON, or is past the limits of json_limits.h.
nlohmann::json ParseJson(std::string_view text);

// Compact JSON on one line. Bytes that are not UTF-8 become U+FFFD.
template <typename Json>
std::string DumpJson(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace paddle_lite
