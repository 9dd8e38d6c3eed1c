#include "tools/server/client_request.h"

#include <algorithm>
#include <utility>

#include "base/check.h"

namespace paddle_lite::server {

RequestError Renamed(const RequestError& error, const std::string& parameter) {
  std::string message = error.what();
  if (message.starts_with(error.option())) message.replace(0, error.option().size(), parameter);
  return {error.kind(), parameter, message};
}

const OptionInfo& ClientRequest::InfoOf(const std::string& option) const {
  const auto found = std::ranges::find(command_.info.options, option, &OptionInfo::name);
  if (found == command_.info.options.end() || found->is_local)
    Fail("{} has no option \"{}\" for clients", command_.info.name, option);
  return *found;
}

void ClientRequest::Set(const std::string& option, const Json& value, std::string text,
                        const std::string& parameter) {
  const OptionInfo& info = InfoOf(option);
  Given& given = given_[option] = {parameter};
  const bool is_data = info.type == "rows";
  if (value.is_null() || (is_data && value.is_array() && value.empty() && !info.is_required))
    return;
  if (value.is_array() && info.server_max > 0)
    CheckItemCount(parameter, std::ssize(value), info.server_max);
  if (value.is_array() && value.empty() && info.is_required)
    RefuseValue(parameter, "a list that is not empty", value);
  if (info.type == "json or file" && value.is_string())
    RefuseValue(parameter, "the JSON itself, not a string", value);
  // One who gives a string here most likely means a path.
  if (is_data && command_.info.writes && value.is_string())
    RefuseValue(parameter, "a list of rows", value);
  given.bytes = std::ssize(text);
  if (is_data) {
    // A bare value is one row, also a string, which would otherwise name files.
    given.rows = value.is_array() ? std::move(text) : '[' + text + ']';
    given.row_count = value.is_array() ? std::ssize(value) : 1;
    return;
  }
  if (info.type.starts_with("list"))
    CheckItemCount(parameter, std::ssize(value), kMaxRowsOfRequest);
  try {
    request_.Set(option, text);
  } catch (const RequestError& error) {
    throw Renamed(error, parameter);
  }
  if (value.is_number() && info.server_max > 0 && value > info.server_max)
    RefuseValue(parameter, fmt::format("at most {}", info.server_max), value);
  if (value.is_number() || value.is_boolean()) given.scalar = value;
}

void ClientRequest::PassOthers(Parameters& parameters) {
  for (const OptionInfo& option : command_.info.options) {
    if (option.is_local || given_.contains(option.name) || parameters.WasRead(option.name))
      continue;
    const char* name = option.name == "input" ? parameters.NameOfInput() : option.name.c_str();
    const Json& value = option.is_required ? parameters.Get(name) : parameters.Find(name);
    if (!value.is_null()) Rename(parameters, name, option.name);
  }
}

std::string ClientRequest::ParameterOf(const std::string& option) const {
  const auto given = given_.find(option);
  return given == given_.end() ? option : given->second.parameter;
}

Json ClientRequest::ValueOf(const std::string& option) const {
  const auto given = given_.find(option);
  if (given != given_.end() && !given->second.scalar.is_null()) return given->second.scalar;
  const std::string& by_default = InfoOf(option).default_value;
  return by_default.empty() ? Json() : ParseJson(by_default);
}

int64_t ClientRequest::BytesOf(const std::string& option) const {
  const auto given = given_.find(option);
  return given == given_.end() ? 0 : given->second.bytes;
}

int64_t ClientRequest::bytes() const {
  int64_t total = 0;
  for (const auto& [option, given] : given_) total += given.bytes;
  return total;
}

bool ClientRequest::has_many_rows() const {
  return std::ranges::any_of(
      given_, [](const auto& each) { return each.second.row_count > kMaxRowsOfRequest; });
}

void ClientRequest::CheckRowCounts() const {
  for (const auto& [option, given] : given_)
    CheckItemCount(given.parameter, given.row_count, kMaxRowsOfRequest);
}

Request ClientRequest::Build() const {
  Request request = request_;
  for (const auto& [option, given] : given_) {
    if (!given.rows.empty()) request.Set(option, given.rows);
  }
  return request;
}

}  // namespace paddle_lite::server
