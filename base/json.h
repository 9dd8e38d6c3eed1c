// The one reader of JSON, which keeps to the limits of json_limits.h.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace paddle_lite {

using Json = nlohmann::json;
// JSON that is being written. Its members stay in the order in which they were added.
using OrderedJson = nlohmann::ordered_json;

// Throws an Error if the text is no JSON or is past the limits. Its message begins with `place`, if
// there is one. `filter` sees each event of the parser, and says whether to keep the value.
Json ParseJson(std::string_view text, std::string_view place = {},
               const Json::parser_callback_t& filter = nullptr);
// The same, but text that is no JSON gives a value for which is_discarded() is true.
Json TryParseJson(std::string_view text);

// These two build no tree, so they take JSON of any size, such as a vocabulary.
bool IsJson(std::string_view text);
void StreamJson(std::string_view text, nlohmann::json_sax<Json>& reader);

// The parts of valid JSON as they are written and in their order, which parsing would lose.
std::vector<std::string_view> ItemsAsWritten(std::string_view list);
std::vector<std::pair<std::string, std::string_view>> MembersAsWritten(std::string_view object);

// The message of one of nlohmann's exceptions, without the id that it starts with, and cut short.
std::string_view CauseOf(const Json::exception& error);

// Compact JSON on one line, or indented by so many spaces. Bytes that are not UTF-8 become U+FFFD.
template <typename AnyJson>
std::string DumpJson(const AnyJson& json, int indent = -1) {
  return json.dump(indent, ' ', false, AnyJson::error_handler_t::replace);
}

}  // namespace paddle_lite
