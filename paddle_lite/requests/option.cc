#include "paddle_lite/requests/option.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <deque>
#include <limits>
#include <map>
#include <mutex>

#include "base/check.h"
#include "base/suggestion.h"
#include "paddle_lite/io/input_file.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/types/request.h"

namespace paddle_lite {
namespace {

constexpr size_t kMaxJsonFileBytes = 16 << 20;

// Valid JSON without what the parser skips around it.
std::string_view BareJson(std::string_view json) {
  if (json.starts_with(kByteOrderMark)) json.remove_prefix(kByteOrderMark.size());
  return Trim(json.substr(0, json.find('\0')));
}

// What a text that is no JSON has from another notation, or nothing.
std::string FindForeignNotation(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.find('\0') < 2)
    return "UTF-16; save it as UTF-8";
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') in_string = !in_string;
    if (in_string && c == '\\') ++at;
    if (in_string || (c != '/' && c != ',' && c != '\'')) continue;
    const size_t next = text.find_first_not_of(" \t\r\n", at + 1);
    const char following = next < text.size() ? text[next] : ' ';
    std::string_view found;
    if (c == '/' && (following == '/' || following == '*')) found = "a comment";
    if (c == ',' && (following == ']' || following == '}')) found = "a trailing comma";
    if (c == '\'') found = "a single quote";
    if (!found.empty())
      return fmt::format("{} in line {}, which JSON does not allow", found,
                         std::ranges::count(text.substr(0, at), '\n') + 1);
  }
  return "";
}

// A list's numbers, flags and nulls become the texts that they are written as, so 1.50 stays so.
Json WithScalarsAsTexts(Json list, std::string_view written) {
  if (!list.is_array()) return list;
  const std::vector<std::string_view> items = ItemsAsWritten(written);
  for (size_t i = 0; i < list.size(); ++i) {
    if (list[i].is_primitive() && !list[i].is_string()) list[i] = items.at(i);
  }
  return list;
}

// Checks the value of a request's option, and stores it. Every interface comes through here.
class OptionSetter {
 public:
  using Field = RequestOption::Field;

  // `prefix` goes before the option's name in an error.
  OptionSetter(const RequestOption& option, google::protobuf::Message& request,
               std::string_view prefix)
      : option_(option),
        field_(&option.field()),
        holder_(&option.HolderIn(request)),
        reflection_(*holder_->GetReflection()),
        prefix_(prefix) {}

  void Set(const nlohmann::json& value) {
    reflection_.ClearField(holder_, field_);
    if (value.is_null()) return;
    if (option_.is_data()) return SetData(value);
    if (field_->is_repeated()) return SetList(value);
    switch (field_->cpp_type()) {
      case Field::CPPTYPE_BOOL:
        Expect(value.is_boolean(), "true or false", value);
        return reflection_.SetBool(holder_, field_, value.get<bool>());
      case Field::CPPTYPE_INT32:
        return reflection_.SetInt32(holder_, field_, IntegerOf<int32_t>(value));
      case Field::CPPTYPE_INT64:
        return reflection_.SetInt64(holder_, field_, IntegerOf<int64_t>(value));
      case Field::CPPTYPE_UINT64:
        return reflection_.SetUInt64(holder_, field_, IntegerOf<uint64_t>(value));
      case Field::CPPTYPE_FLOAT:
        return reflection_.SetFloat(holder_, field_, NumberOf<float>(value));
      case Field::CPPTYPE_DOUBLE:
        return reflection_.SetDouble(holder_, field_, NumberOf<double>(value));
      case Field::CPPTYPE_ENUM:
        return SetChoice(value);
      default:
        return reflection_.SetString(holder_, field_, TextOf(value));
    }
  }

  // Parsing sorts an object's keys, so an option that holds JSON keeps the text.
  void SetFromJson(std::string_view json) {
    const Json value = Parse(json, "");
    if (option_.rules().literal()) return Set(WithScalarsAsTexts(value, json));
    if (!option_.rules().json() || value.is_null()) return Set(value);
    if (option_.rules().file() && value.is_string()) return SetFromFile(value.get<std::string>());
    reflection_.SetString(holder_, field_, std::string(BareJson(json)));
  }

  void SetFromFlag(const std::string& text) {
    if (!option_.rules().json()) return Set(ParseFlag(text));
    const std::string_view bare = BareJson(text);
    const bool is_meant_as_json = bare.starts_with('{') || bare.starts_with('[') || IsJson(text);
    option_.rules().file() && !is_meant_as_json ? SetFromFile(text) : SetFromJson(text);
  }

 private:
  // `file` is the one that the text is from, if any. An empty object stands in for a deep one.
  Json Parse(std::string_view json, std::string_view file) const {
    if (option_.rules().deep() && BareJson(json).starts_with('{') && IsJson(json))
      return Json::object();
    try {
      return ParseJson(json, file);
    } catch (const Error& error) {
      const std::string notation = FindForeignNotation(json);
      if (notation.empty()) RefuseFor(error);
      RefuseFor(Error(
          fmt::format("{}{}expected JSON, got {}", file, file.empty() ? "" : ": ", notation)));
    }
  }

  void SetFromFile(const std::string& path) {
    if (path.empty()) return Set(nullptr);
    Expect(path.find('\0') == std::string::npos, "a path without NUL characters", path);
    std::string json;
    try {
      InputFile(path).Append(kMaxJsonFileBytes + 1, json);
      Require(json.size() <= kMaxJsonFileBytes, "{}: expected at most {} bytes of JSON", path,
              kMaxJsonFileBytes);
    } catch (const Error& error) {
      RefuseFor(error);
    }
    if (Parse(json, path).is_null()) return Set(nullptr);
    reflection_.SetString(holder_, field_, std::string(BareJson(json)));
  }

  // The JSON value that a flag's text stands for. Text that is no such value stays a string, which
  // Set then refuses.
  nlohmann::json ParseFlag(const std::string& text) const {
    if (field_->is_repeated()) return ParseList(text);
    switch (field_->cpp_type()) {
      case Field::CPPTYPE_BOOL:
        return text == "true" || text == "false" ? nlohmann::json(text == "true")
                                                 : nlohmann::json(text);
      case Field::CPPTYPE_INT32:
      case Field::CPPTYPE_INT64:
        return ParseNumber<int64_t>(text);
      case Field::CPPTYPE_UINT64:
        return ParseNumber<uint64_t>(text);
      case Field::CPPTYPE_FLOAT:
      case Field::CPPTYPE_DOUBLE:
        return ParseNumber<double>(text);
      default:
        return text;
    }
  }

  [[noreturn]] void RefuseFor(const Error& cause) const {
    throw RequestError(RequestError::Kind::kInvalid, option_.name(),
                       fmt::format("{}{}: {}", prefix_, option_.name(), cause.what()));
  }

  void Expect(bool holds, std::string_view expected, const nlohmann::json& value) const {
    if (!holds) Refuse(expected, value);
  }

  [[noreturn]] void Refuse(std::string_view expected, const nlohmann::json& value,
                           std::string_view advice = "") const {
    const bool is_float = value.is_number_float() && field_->cpp_type() == Field::CPPTYPE_FLOAT;
    const std::string shown =
        is_float ? fmt::format("{:.7g}", value.get<double>()) : DumpJson(value);
    throw RequestError(RequestError::Kind::kInvalid, option_.name(),
                       fmt::format("{}{} should be {}, got {:.100}{}", prefix_, option_.name(),
                                   expected, shown, advice));
  }

  // The bounds are compared in the option's own type, so that a float's 0.01 is not below 0.01.
  template <typename Number>
  Number NumberOf(const nlohmann::json& value) const {
    Expect(value.is_number() && std::abs(value.get<double>()) <= std::numeric_limits<Number>::max(),
           "a number", value);
    const auto number = value.get<Number>();
    const schema::Rules& range = option_.rules();
    const bool is_in_range = (!range.has_min() || number >= static_cast<Number>(range.min())) &&
                             (!range.has_above() || number > static_cast<Number>(range.above())) &&
                             (!range.has_max() || number <= static_cast<Number>(range.max()));
    if (!is_in_range) Refuse(option_.RangeInWords(), value);
    return number;
  }

  template <typename Integer>
  Integer IntegerOf(const nlohmann::json& value) const {
    using Limits = std::numeric_limits<Integer>;
    Expect(value.is_number_integer(), "an integer", value);
    NumberOf<double>(value);
    const bool fits = value.is_number_unsigned() ? std::in_range<Integer>(value.get<uint64_t>())
                                                 : std::in_range<Integer>(value.get<int64_t>());
    if (!fits) Refuse(fmt::format("an integer from {} to {}", Limits::min(), Limits::max()), value);
    return value.get<Integer>();
  }

  std::string TextOf(const nlohmann::json& value) const {
    if (option_.rules().json()) return DumpJson(value);
    Expect(value.is_string(), field_->is_repeated() ? "a string or a list of strings" : "a string",
           value);
    const auto& text = value.get_ref<const std::string&>();
    // The system would take a path to end there.
    Expect(!(option_.is_local() || option_.is_data()) || text.find('\0') == std::string::npos,
           "a string without NUL characters", value);
    if (const schema::Rules& rules = option_.rules(); rules.has_max_bytes()) {
      const bool fits = std::ssize(text) >= rules.min_bytes() &&
                        std::ssize(text) <= rules.max_bytes() && IsValidUtf8(text);
      if (!fits) Refuse(option_.RangeInWords(), value);
    }
    return text;
  }

  void SetChoice(const nlohmann::json& value) {
    const std::string given = FoldCase(TextOf(value));
    if (given.empty()) return;
    const std::vector<std::string> choices = option_.Choices();
    const auto found = std::ranges::find(choices, given);
    if (found == choices.end()) {
      const std::string suggestion = Suggest(given, choices);
      Refuse(fmt::format("{} or {}", fmt::join(choices.begin(), choices.end() - 1, ", "),
                         choices.back()),
             value, suggestion.ends_with('?') ? suggestion : "");
    }
    reflection_.SetEnum(holder_, field_,
                        field_->enum_type()->value(static_cast<int>(found - choices.begin())));
  }

  // One item may stand in place of a list.
  void SetList(const nlohmann::json& value) {
    if (!value.is_array()) return reflection_.AddString(holder_, field_, TextOf(value));
    Expect(!option_.rules().literal() || !value.empty(), "a list of at least one text", value);
    if (const int most = option_.rules().max_items(); most > 0 && std::ssize(value) > most) {
      throw RequestError(RequestError::Kind::kTooManyItems, option_.name(),
                         fmt::format("{}{} should have at most {} items, got {}", prefix_,
                                     option_.name(), most, value.size()));
    }
    for (const nlohmann::json& item : value) {
      const bool is_scalar = option_.rules().literal() && (item.is_number() || item.is_boolean());
      reflection_.AddString(holder_, field_, is_scalar ? DumpJson(item) : TextOf(item));
    }
  }

  void SetData(const nlohmann::json& value) {
    Expect(value.is_string() || (value.is_array() && !value.empty()),
           "the paths of files, or a list of at least one row", value);
    if (value.is_string() && value.get_ref<const std::string&>().empty()) return;
    auto& data = static_cast<schema::Data&>(*reflection_.MutableMessage(holder_, field_));
    if (value.is_string()) return data.set_files(TextOf(value));
    for (const nlohmann::json& row : value) data.add_rows(DumpJson(row));
  }

  nlohmann::json ParseList(const std::string& text) const {
    nlohmann::json list = IsJson(text) ? ParseJson(text) : nlohmann::json();
    if (option_.rules().literal() && Trim(text).starts_with('[') && Trim(text).ends_with(']')) {
      Expect(list.is_array(), R"(a JSON list such as ["a", "b"], or texts between commas)", text);
      return WithScalarsAsTexts(std::move(list), text);
    }
    const bool has_strings =
        list.is_array() && !list.empty() &&
        std::all_of(list.begin(), list.end(), std::mem_fn(&nlohmann::json::is_string));
    if (has_strings) return list;
    return option_.rules().verbatim() ? nlohmann::json(text) : nlohmann::json(SplitList(text));
  }

  template <typename Number>
  static nlohmann::json ParseNumber(const std::string& text) {
    Number number{};
    const char* end = text.data() + text.size();
    const auto [stop, error] =
        std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, number);
    const bool is_number =
        error == std::errc() && stop == end && std::isfinite(static_cast<double>(number));
    return is_number ? nlohmann::json(number) : nlohmann::json(text);
  }

  const RequestOption& option_;
  const Field* field_;
  google::protobuf::Message* holder_;
  const google::protobuf::Reflection& reflection_;
  std::string_view prefix_;
};

}  // namespace

// A server looks options up for every request, so each list is made once.
const std::vector<RequestOption>& RequestOption::AllOf(
    const google::protobuf::Descriptor& request) {
  static std::mutex mutex;
  static std::map<const google::protobuf::Descriptor*, std::vector<RequestOption>> lists;
  const std::scoped_lock lock(mutex);
  if (const auto made = lists.find(&request); made != lists.end()) return made->second;
  std::vector<RequestOption> options;
  for (std::deque<std::vector<const Field*>> waiting(1); !waiting.empty(); waiting.pop_front()) {
    const std::vector<const Field*>& groups = waiting.front();
    const auto& message = groups.empty() ? request : *groups.back()->message_type();
    for (int i = 0; i < message.field_count(); ++i) {
      const RequestOption option(groups, message.field(i));
      if (option.field_->message_type() != nullptr && !option.is_data()) {
        waiting.emplace_back(groups).push_back(option.field_);
      } else if (std::ranges::count(options, option.name(), &RequestOption::name) == 0) {
        options.push_back(option);
      }
    }
  }
  std::ranges::stable_partition(options, &RequestOption::is_required);
  return lists[&request] = std::move(options);
}

std::optional<RequestOption> RequestOption::Find(const google::protobuf::Descriptor& request,
                                                 std::string_view name) {
  const std::vector<RequestOption>& options = AllOf(request);
  const auto found = std::ranges::find_if(
      options, [&](const RequestOption& option) { return option.field().name() == name; });
  return found == options.end() ? std::nullopt : std::optional(*found);
}

bool RequestOption::is_required() const {
  return rules().required() || (field_->index() == 0 && !groups_.empty() &&
                                groups_.back()->options().GetExtension(schema::rules).required());
}

bool RequestOption::is_local() const {
  return rules().local() || std::ranges::any_of(groups_, [](const Field* group) {
           return group->options().GetExtension(schema::rules).local();
         });
}

bool RequestOption::IsIn(const google::protobuf::Descriptor& group) const {
  return std::ranges::count(groups_, &group, &Field::message_type) > 0;
}

std::string RequestOption::RangeInWords() const {
  const schema::Rules& range = rules();
  if (range.has_max_bytes())
    return fmt::format("UTF-8 text of {} to {} bytes", range.min_bytes(), range.max_bytes());
  if (range.has_min() && range.has_max()) return fmt::format("{} to {}", range.min(), range.max());
  std::string words;
  if (range.has_min()) words = fmt::format("at least {}", range.min());
  if (range.has_above()) words = fmt::format("above {}", range.above());
  if (range.has_max())
    words += fmt::format("{}at most {}", words.empty() ? "" : " and ", range.max());
  return words;
}

std::vector<std::string> RequestOption::Choices() const {
  std::vector<std::string> choices;
  for (int i = 0; field_->enum_type() != nullptr && i < field_->enum_type()->value_count(); ++i)
    choices.push_back(FoldCase(field_->enum_type()->value(i)->name()));
  return choices;
}

const RequestOption::Message& RequestOption::HolderIn(const Message& request) const {
  const Message* holder = &request;
  for (const Field* group : groups_) holder = &holder->GetReflection()->GetMessage(*holder, group);
  return *holder;
}

RequestOption::Message& RequestOption::HolderIn(Message& request) const {
  Message* holder = &request;
  for (const Field* group : groups_)
    holder = holder->GetReflection()->MutableMessage(holder, group);
  return *holder;
}

bool RequestOption::IsGivenIn(const Message& request) const {
  const Message& holder = HolderIn(request);
  const auto& reflection = *holder.GetReflection();
  if (field_->is_repeated()) return reflection.FieldSize(holder, field_) > 0;
  return reflection.HasField(holder, field_) && (field_->cpp_type() != Field::CPPTYPE_STRING ||
                                                 !reflection.GetString(holder, field_).empty());
}

void RequestOption::Set(const nlohmann::json& value, Message& request) const {
  OptionSetter(*this, request, "").Set(value);
}

void RequestOption::SetFromJson(std::string_view json, Message& request) const {
  OptionSetter(*this, request, "").SetFromJson(json);
}

void RequestOption::SetFromFlag(const std::string& text, Message& request) const {
  OptionSetter(*this, request, "--").SetFromFlag(text);
}

}  // namespace paddle_lite
