// A command answers one kind of request. Once it is registered, every interface offers it.
#pragma once

#include <functional>
#include <string>

#include "base/json.h"
#include "layers/registry.h"
#include "paddle_lite/requests/message_json.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/tasks/request_context.h"
#include "paddle_lite/types/row_job.h"

namespace paddle_lite {

struct CommandResult {
  OrderedJson json = OrderedJson::object();
  std::string text = {};   // The same for people to read. It is empty if all was streamed.
  SharedModel model = {};  // The model that was loaded or trained, which a session then keeps.
};

struct CommandEntry {
  // `start_rows` is for a server, which batches the rows of many requests. It gives nothing if this
  // request has to be run whole.
  template <typename Request>
  explicit CommandEntry(CommandResult (*run_whole)(const Request&, RequestContext&),
                        std::optional<RowJob> (*start_rows)(const Request&,
                                                            RequestContext&) = nullptr)
      : prototype([]() -> const google::protobuf::Message& { return Request::default_instance(); }),
        run([=](RequestContext& context) {
          return run_whole(static_cast<const Request&>(context.request()), context);
        }),
        start([=](RequestContext& context) -> std::optional<RowJob> {
          if (start_rows == nullptr) return std::nullopt;
          return start_rows(static_cast<const Request&>(context.request()), context);
        }) {}

  // This is a function, because protobuf's descriptors may not be ready before main.
  const google::protobuf::Message& (*prototype)();
  std::function<CommandResult(RequestContext&)> run;
  std::function<std::optional<RowJob>(RequestContext&)> start;
};

using CommandRegistry = Registry<CommandEntry>;

// It takes CommandEntry's functions. The message of their request declares the command's options.
#define REGISTER_COMMAND(name, ...)                       \
  [[maybe_unused]] const bool registered_command_##name = \
      CommandRegistry::Get().Add(#name, CommandEntry(__VA_ARGS__))

}  // namespace paddle_lite
