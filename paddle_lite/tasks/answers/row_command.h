#pragma once

#include <functional>
#include <optional>
#include <string>

#include "paddle_lite/tasks/answers/output_decoder.h"
#include "paddle_lite/tasks/command.h"
#include "proto/requests/predict.pb.h"

namespace paddle_lite {

// What a command that answers each row has to say of itself. The rest is the same for all.
struct RowCommand {
  // These two are a CommandEntry's functions.
  CommandResult Run(RequestContext& context) const;
  std::optional<RowJob> Start(RequestContext& context) const;

  SharedModel model;
  const schema::RowsToAnswer& rows;
  std::string key;  // Requests with the same key have the same model and decoders.
  int k = 0;
  std::function<OutputDecoders(const ModelState&, DecodingOptions)> make_decoders;
};

}  // namespace paddle_lite
