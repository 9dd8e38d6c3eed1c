#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/json.h"
#include "paddle_lite/data/encoders/chat_row.h"
#include "paddle_lite/data/rows/row_reader.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/generate/generate.h"
#include "paddle_lite/text/messages.h"

namespace paddle_lite {
namespace {

// The row's variables, and those of the request that it does not set.
std::string MergeTemplateArgs(std::string_view of_request, std::string_view of_row) {
  std::string merged;
  std::set<std::string> names;
  for (const std::string_view object : {of_row, of_request}) {
    if (object.empty()) continue;
    Require(ParseJson(object, "template_args").is_object(),
            "template_args: expected a JSON object");
    for (const auto& [name, value] : MembersAsWritten(object)) {
      if (names.insert(name).second)
        merged += fmt::format("{}{}:{}", merged.empty() ? "" : ",", DumpJson(Json(name)), value);
    }
  }
  return "{" + merged + "}";
}

// A fault in `on_prompt` is reported at its row. `after_row` is called next, and `on_idle` when a
// pipe has no row ready.
void ForEachPrompt(const ModelState& model, const schema::GenerateRequest& request,
                   std::span<const ColumnRef> kept,
                   const std::function<void(const schema::GenerateRequest&,
                                            std::span<const std::string>)>& on_prompt,
                   const std::function<void()>& after_row = {}, const OnIdle& on_idle = {}) {
  Require(request.prompt().empty() && !request.has_messages(),
          "the prompts come from the input, so expected no other prompt");
  std::vector<ColumnRef> columns = PromptColumns();
  columns.insert(columns.end(), kept.begin(), kept.end());
  DataFiles files = model.Files(request.input(), "input");
  // How the training data was read says nothing about a file of prompts.
  files.options.config = files.options.explicit_config;
  schema::GenerateRequest shared = request;
  shared.clear_input();
  shared.clear_prompt();
  bool has_noted_answer = false;
  std::vector<std::string> fields;
  for (size_t file = 0; file < files.count(); ++file) {
    const std::unique_ptr<RowReader> rows = files.Open(file, columns, files.notice, on_idle);
    while (rows->Next(fields)) {
      try {
        const RowRequest row = RequestOfRow(shared, fields);
        if (row.had_answer && !std::exchange(has_noted_answer, true)) {
          files.notice(rows->name() +
                       ": a conversation that ends with the assistant's answer "
                       "is answered anew, without that last message");
        }
        on_prompt(row.request, std::span(fields).last(kept.size()));
      } catch (const Error& error) {
        rows->FailAtRow(error.what());
      }
      if (after_row) after_row();
    }
  }
}

}  // namespace

std::vector<ColumnRef> PromptColumns() {
  std::vector<ColumnRef> columns = ChatColumns();
  columns.push_back({.name = "json_schema", .is_optional = true, .is_json = true});
  return columns;
}

RowRequest RequestOfRow(const schema::GenerateRequest& shared,
                        std::span<const std::string> fields) {
  static const size_t kSchemaField = ChatColumns().size();
  RowRequest row{shared};
  schema::GenerateRequest& options = row.request;
  if (const std::string_view own_schema = Trim(fields[kSchemaField]); !own_schema.empty()) {
    options.set_json_schema(std::string(own_schema));
    options.clear_regex();
    options.clear_choices();
  }
  if (!options.chat() && !IsConversation(fields)) {
    options.set_prompt(fields[0]);
    return row;
  }
  Conversation conversation = ConversationOfRow(fields);
  std::vector<Message>& messages = conversation.messages;
  if (!conversation.tools.empty()) options.set_tools(conversation.tools);
  if (!conversation.template_args.empty())
    options.set_template_args(
        MergeTemplateArgs(shared.template_args(), conversation.template_args));
  row.had_answer = messages.size() > 1 && messages.back().role == "assistant";
  if (row.had_answer) messages.pop_back();
  options.set_messages(MessagesToJson(messages));
  return row;
}

void GenerateForRows(TextGenerator& generator, const schema::GenerateRequest& request,
                     const GenerateHost& host,
                     const std::function<void(Generation, std::vector<std::string>)>& on_result,
                     std::span<const ColumnRef> kept) {
  struct Row {
    std::vector<std::string> kept;
    std::optional<Generation> result = {};  // Once it has finished.
  };
  std::map<int64_t, Row> unreported;  // By the ids of their requests.
  const auto run_until_left = [&](size_t most_pending, size_t most_unreported) {
    while (std::cmp_greater(generator.pending(), most_pending) ||
           unreported.size() > most_unreported) {
      for (auto& [id, generation] : generator.Step())
        unreported.at(id).result = std::move(generation);
      while (!unreported.empty() && unreported.begin()->second.result) {
        Row& row = unreported.begin()->second;
        on_result(*std::move(row.result), std::move(row.kept));
        unreported.erase(unreported.begin());
      }
    }
  };
  // Rows after a long sample go on, until this many of their results are waiting for it.
  const size_t read_ahead = size_t{64} * generator.batch_size();
  generator.RunCall([&](int64_t call) {
    ForEachPrompt(
        generator.model(), request, kept,
        [&](const auto& options, std::span<const std::string> fields) {
          unreported[generator.Submit(options, host, call, /*of_one_user=*/true)] = {
              {fields.begin(), fields.end()}};
        },
        [&] { run_until_left(generator.batch_size(), read_ahead); }, [&] { run_until_left(0, 0); });
    run_until_left(0, 0);
  });
}

schema::GenerateRequest WithPromptOfRow(const ModelState& model,
                                        const schema::GenerateRequest& request) {
  Require(request.input().rows_size() == 1,
          "expected one prompt, so `input` may have only one row");
  schema::GenerateRequest result;
  ForEachPrompt(model, request, {}, [&](const auto& options, auto /*kept*/) { result = options; });
  Require(result.has_prompt() || result.has_messages(), "expected a prompt, but the row is blank");
  return result;
}

}  // namespace paddle_lite
