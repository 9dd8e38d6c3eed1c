// Tokenizing: showing how a model cuts a text.

#include "paddle_lite/inference/tokenize.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/command.h"
#include "proto/requests/tokenize.pb.h"

namespace paddle_lite {
namespace {

// Writes a TokenizeRow by hand, since its message and a tree of JSON would take ten times the
// memory.
std::string DescribeTokens(std::string_view text, const std::vector<TextToken>& tokens) {
  std::string json = R"({"tokens":[)";
  for (const auto& [id, spelling, is_special, begin, end] : tokens) {
    json +=
        fmt::format(R"({}{{"id":{},"text":{},"special":{}{}}})", json.back() == '[' ? "" : ",", id,
                    JsonString(is_special ? spelling : text.substr(begin, end - begin)), is_special,
                    is_special ? "" : fmt::format(R"(,"start":{},"stop":{})", begin, end));
  }
  return json + "]}";
}

CommandResult RunTokenize(const schema::TokenizeRequest& request, RequestContext& context) {
  const SharedModel model = context.GetModel();
  for (const std::string& text : request.input()) {
    const auto tokens = TokenizeText(model->graph, text, request.add_special_tokens());
    if (context.host().on_tokens) context.host().on_tokens(std::ssize(tokens));
    context.WriteRow(DescribeTokens(text, tokens));
  }
  return {{{"samples", request.input_size()}}};
}

REGISTER_COMMAND(tokenize, RunTokenize);

}  // namespace
}  // namespace paddle_lite
