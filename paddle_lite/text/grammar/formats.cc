#include "paddle_lite/text/grammar/formats.h"

#include <map>
#include <mutex>
#include <string>

#include "paddle_lite/text/grammar/regex_compiler.h"

namespace paddle_lite::grammar {
namespace {

// RFC 3339. A leap year is divisible by 4, and by 400 if it is by 100.
std::string DatePattern() {
  const std::string by_four = "(0[48]|[2468][048]|[13579][26])";
  return R"(((?!0000)\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|)"
         R"((0[13578]|1[02])-31)|(\d\d)" +
         by_four + "|" + by_four + "00)-02-29)";
}

std::string TimePattern() {
  const std::string minute = R"(([01]\d|2[0-3]):[0-5]\d)";
  return minute + R"(:[0-5]\d(\.\d{1,9})?(Z|[+-])" + minute + ")";
}

// RFC 3339, appendix A.
std::string DurationPattern() {
  const std::string time = fmt::format("T({0}H({0}M({0}S)?)?|{0}M({0}S)?|{0}S)", R"(\d{1,6})");
  return fmt::format("P(({0}Y({0}M({0}D)?)?|{0}M({0}D)?|{0}D)({1})?|{1}|{0}W)", R"(\d{1,6})", time);
}

std::string Ipv4Pattern() {
  return fmt::format(R"({0}(\.{0}){{3}})", R"((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))");
}

// There are eight groups, or at most seven with "::" among them. An IPv4 address counts as two.
std::string Ipv6Pattern() {
  const std::string group = "[0-9A-Fa-f]{1,4}";
  std::string pattern = fmt::format("(({0}:){{7}}{0}|({0}:){{6}}{1}", group, Ipv4Pattern());
  for (int before = 0; before <= 7; ++before) {
    pattern += before == 0 ? "|::(" : fmt::format("|({}:){{{}}}:(", group, before);
    if (before <= 6) pattern += fmt::format("|({0}:){{0,{1}}}{0}", group, 6 - before);
    if (before <= 5) pattern += fmt::format("|({}:){{0,{}}}{}", group, 5 - before, Ipv4Pattern());
    pattern += ")";
  }
  return pattern + ")";
}

// RFC 3986, with a port of at most five digits.
std::string UriPattern() {
  const auto character = [](std::string_view more) {
    return fmt::format(R"(([\w.~!$&'()*+,;={}-]|%[0-9A-Fa-f]{{2}}))", more);
  };
  const std::string authority = fmt::format(R"(({}*@)?({}*|\[{}\])(:\d{{0,5}})?)", character(":"),
                                            character(""), Ipv6Pattern());
  return fmt::format(R"([A-Za-z][A-Za-z0-9+.-]*:(//{0}(/{1}*)?|(?!//){1}*)(\?{2}*)?(#{2}*)?)",
                     authority, character(":@/"), character(":@/?"));
}

std::string UuidPattern(std::string_view version, std::string_view variant) {
  return fmt::format("{0}{{8}}-{0}{{4}}-{1}{0}{{3}}-{2}{0}{{3}}-{0}{{12}}", "[0-9A-Fa-f]", version,
                     variant);
}

// It is empty for an unknown format.
std::string PatternOfFormat(std::string_view name) {
  const std::string label = "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?";
  const std::string atom = R"([\w!#$%&'*+/=?^`{|}~-]+)";
  if (name == "date") return DatePattern();
  if (name == "time") return TimePattern();
  if (name == "date-time") return DatePattern() + "T" + TimePattern();
  if (name == "duration") return DurationPattern();
  if (name == "hostname") return fmt::format(R"({0}(\.{0})*)", label);
  if (name == "email") return fmt::format(R"({0}(\.{0})*@({1}\.)+[A-Za-z]{{2,63}})", atom, label);
  if (name == "ipv4") return Ipv4Pattern();
  if (name == "ipv6") return Ipv6Pattern();
  if (name == "uri") return UriPattern();
  if (name == "uuid") return UuidPattern("[0-9A-Fa-f]", "[0-9A-Fa-f]");
  // These are pydantic's names, such as uuid4.
  if (name.size() == 5 && name.starts_with("uuid") && name[4] >= '1' && name[4] <= '8')
    return UuidPattern(name.substr(4), "[89ABab]");
  return "";
}

}  // namespace

StringFormat FindFormat(std::string_view name) {
  static std::mutex mutex;
  static std::map<std::string, StringFormat, std::less<>> compiled;
  const std::scoped_lock lock(mutex);
  if (const auto found = compiled.find(name); found != compiled.end()) return found->second;
  const std::string pattern = PatternOfFormat(name);
  if (pattern.empty()) return {};
  Budget budget("the format is too intricate");
  StringFormat format = {CompileRegex(pattern, Anchoring::kWholeText, budget)};
  if (name == "hostname") format.max_length = 253;
  if (name == "email") format.max_length = 254;
  return compiled[std::string(name)] = format;
}

}  // namespace paddle_lite::grammar
