// A command answers one kind of request. Once it is registered, every interface offers it.
#pragma once

#include <functional>
#include <string>

#include "base/json.h"
#include "layers/registry.h"
#include "paddle_lite/requests/message_json.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/tasks/request_context.h"

namespace paddle_lite {

struct CommandResult {
  OrderedJson json = OrderedJson::object();
  std::string text = {};   // The same for people to read. It is empty if all was streamed.
  SharedModel model = {};  // The model that was loaded or trained, which a session then keeps.
};

struct CommandEntry {
  template <typename Request>
  explicit CommandEntry(CommandResult (*function)(const Request&, RequestContext&))
      : prototype([]() -> const google::protobuf::Message& { return Request::default_instance(); }),
        run([function](RequestContext& context) {
          return function(static_cast<const Request&>(context.request()), context);
        }) {}

  // This is a function, because protobuf's descriptors may not be ready before main.
  const google::protobuf::Message& (*prototype)();
  std::function<CommandResult(RequestContext&)> run;
};

using CommandRegistry = Registry<CommandEntry>;

// The function's first parameter is the request, whose message declares the command's options.
#define REGISTER_COMMAND(name, ...)                       \
  [[maybe_unused]] const bool registered_command_##name = \
      CommandRegistry::Get().Add(#name, CommandEntry(__VA_ARGS__))

}  // namespace paddle_lite
