// Tokenizing: showing how a model cuts a text.

#include "paddle_lite/inference/tokenize.h"
#include "paddle_lite/tasks/command.h"
#include "proto/requests/tokenize.pb.h"

namespace paddle_lite {
namespace {

schema::TokenizeRow DescribeTokens(const std::string& text, const std::vector<TextToken>& tokens) {
  schema::TokenizeRow row;
  for (const TextToken& token : tokens) {
    schema::TokenizeRow::Token& described = *row.add_tokens();
    described.set_id(token.id);
    described.set_special(token.is_special);
    if (token.is_special) {
      described.set_text(std::string(token.spelling));
    } else {
      described.set_text(text.substr(token.begin, token.end - token.begin));
      described.set_start(static_cast<int64_t>(token.begin));
      described.set_stop(static_cast<int64_t>(token.end));
    }
  }
  return row;
}

CommandResult RunTokenize(const schema::TokenizeRequest& request, RequestContext& context) {
  const SharedModel model = context.GetModel();
  for (const std::string& text : request.input()) {
    const auto tokens = TokenizeText(model->graph, text, request.add_special_tokens());
    if (context.host().on_tokens) context.host().on_tokens(std::ssize(tokens));
    context.WriteRow(DumpJson(ToJson(DescribeTokens(text, tokens))));
  }
  return {{{"samples", request.input_size()}}};
}

REGISTER_COMMAND(tokenize, RunTokenize);

}  // namespace
}  // namespace paddle_lite
