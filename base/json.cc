#include "base/json.h"
#include "base/check.h"
#include "base/json_limits.h"

namespace paddle_lite {
namespace {

// Returns the number of values. This runs before the parser, because a parsed value takes dozens of
// times the memory of its text.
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

// A Json allocates in its destructor, so running out of memory in the parser would end the process.
// Taking the memory for a moment beforehand turns that into a std::bad_alloc.
void RequireRoomToParse(std::string_view text) {
  constexpr size_t kBytesOfValue = 192;
  constexpr size_t kCopiesOfText = 6;  // In the parser's two growing buffers, and in the result.
  const size_t values = CheckJsonLimits(text);
  ::operator delete(::operator new(values * kBytesOfValue + text.size() * kCopiesOfText));
}

}  // namespace

Json ParseJson(std::string_view text, std::string_view place,
               const Json::parser_callback_t& filter) {
  const char* colon = place.empty() ? "" : ": ";
  try {
    RequireRoomToParse(text);
    return Json::parse(text, filter);
  } catch (const Json::exception& error) {
    Fail("{}{}expected JSON: {}", place, colon, CauseOf(error));
  } catch (const Error& error) {
    Fail("{}{}{}", place, colon, error.what());
  }
}

Json TryParseJson(std::string_view text) {
  RequireRoomToParse(text);
  return Json::parse(text, nullptr, /*allow_exceptions=*/false);
}

bool IsJson(std::string_view text) { return Json::accept(text); }

void StreamJson(std::string_view text, nlohmann::json_sax<Json>& reader) {
  Json::sax_parse(text, &reader);
}

// Of an object, this gives each key and then its value.
std::vector<std::string_view> ItemsAsWritten(std::string_view list) {
  constexpr std::string_view kSpaces = " \t\r\n";
  std::vector<std::string_view> items;
  int depth = 0;
  bool in_string = false;
  size_t start = list.find_first_of("[{") + 1;
  for (size_t at = start; at < list.size() && depth >= 0; ++at) {
    const char c = list[at];
    if (c == '"') in_string = !in_string;
    if (in_string && c == '\\') ++at;
    if (in_string) continue;
    depth += c == '{' || c == '[' ? 1 : (c == '}' || c == ']' ? -1 : 0);
    if (depth > 0 || (depth == 0 && c != ':' && c != ',')) continue;
    start = list.find_first_not_of(kSpaces, start);
    if (start < at)
      items.push_back(list.substr(start, list.find_last_not_of(kSpaces, at - 1) + 1 - start));
    start = at + 1;
  }
  return items;
}

std::vector<std::pair<std::string, std::string_view>> MembersAsWritten(std::string_view object) {
  const std::vector<std::string_view> parts = ItemsAsWritten(object);
  std::vector<std::pair<std::string, std::string_view>> members;
  members.reserve(parts.size() / 2);
  for (size_t i = 0; i + 1 < parts.size(); i += 2)
    members.emplace_back(ParseJson(parts[i]).get<std::string>(), parts[i + 1]);
  return members;
}

std::string_view CauseOf(const Json::exception& error) {
  const std::string_view message = error.what();
  return message.substr(message.find(' ') + 1, 200);
}

}  // namespace paddle_lite
