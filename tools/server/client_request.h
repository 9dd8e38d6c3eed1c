#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "tools/server/parameters.h"
#include "tools/server/server.h"

namespace paddle_lite::server {

// The same fault, in a parameter that stands for its option.
RequestError Renamed(const RequestError& error, const std::string& parameter);

// A request of a served command, made from what a client sent. All of a client's values come
// through here, which refuses local options, and takes data only as rows and JSON only as itself,
// so no request can name a file.
class ClientRequest {
 public:
  explicit ClientRequest(const ServedCommand& command)
      : command_(command), request_(command.defaults) {}

  // Gives an option the value, unless that is null. A fault in it names `parameter`.
  void Set(const std::string& option, const Json& value, const std::string& parameter) {
    Set(option, value, DumpJson(value), parameter);
  }
  void SetJson(const std::string& option, const std::string& json, const std::string& parameter) {
    Set(option, ParseJson(json, parameter), json, parameter);
  }
  void Rename(Parameters& parameters, const char* parameter, const std::string& option) {
    Set(option, parameters.Find(parameter), parameters.AsWritten(parameter), parameter);
  }
  // Passes on the parameters that are options of the command, unless the route has read that
  // parameter or set that option itself. `inputs` is another name for `input`.
  void PassOthers(Parameters& parameters);

  // The parameter that the client gave the option as, or else the option's own name.
  std::string ParameterOf(const std::string& option) const;
  // Whether the server's flags have changed a default of the command.
  bool has_flags() const { return !command_.flags.empty(); }
  // For a number or a flag: the client's value, or the default, or null.
  Json ValueOf(const std::string& option) const;
  // The size of the client's JSON for one option, and for all.
  int64_t BytesOf(const std::string& option) const;
  int64_t bytes() const;
  // Whether an option has more rows than a RowBatcher takes, and the refusal for that.
  bool has_many_rows() const;
  void CheckRowCounts() const;

  // Short rows take many times more memory in a Request than as text. So they are added only here,
  // when the request's turn has come.
  Request Build() const;

 private:
  struct Given {
    std::string parameter;
    int64_t bytes = 0;
    Json scalar = {};
    std::string rows = {};  // A JSON list.
    int64_t row_count = 0;
  };

  // `text` is the JSON of `value`.
  void Set(const std::string& option, const Json& value, std::string text,
           const std::string& parameter);
  const OptionInfo& InfoOf(const std::string& option) const;

  const ServedCommand& command_;
  Request request_;
  std::map<std::string, Given> given_;  // By option.
};

}  // namespace paddle_lite::server
