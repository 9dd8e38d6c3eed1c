// The command `generate`.

#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/command.h"
#include "paddle_lite/tasks/generate/conversation.h"
#include "paddle_lite/tasks/generate/generate_answer.h"
#include "paddle_lite/tasks/generate/prompt_rows.h"

namespace paddle_lite {
namespace {

// The texts that were not streamed, and any log-probabilities.
std::string GenerationAsText(const Generation& generation, bool was_streamed) {
  std::string text;
  for (size_t sample = 0; sample < generation.texts.size(); ++sample) {
    if (!was_streamed) text += generation.texts[sample] + '\n';
    const SampleDetails& details = generation.details[sample];
    for (size_t i = 0; i < details.log_probabilities.size(); ++i)
      text += fmt::format("{:8.4f}  {}\n", details.log_probabilities[i],
                          JsonString(details.token_bytes[i]));
  }
  return text;
}

CommandResult RunGenerate(const schema::GenerateRequest& request, RequestContext& context) {
  // A generator that is made for one request takes its seed, so the turns of a conversation draw
  // different numbers.
  schema::GenerateRequest options = request;
  std::optional<uint64_t> seed;
  if (context.names_model() && request.has_seed()) {
    seed = request.seed();
    options.clear_seed();
  }
  const auto generator = context.Kept<TextGenerator>(std::to_string(request.batch_size()), [&] {
    const SharedModel model = context.GetModel();
    return std::make_shared<TextGenerator>(
        model, GeneratorOptions{model->options.threads, seed, request.batch_size()});
  });

  const auto& on_text = context.host().on_text;
  GenerateAnswerBuilder answer(generator->queue().codec());
  std::string text;
  const auto add = [&](const Generation& generation) {
    answer.Add(generation);
    text += GenerationAsText(generation, on_text != nullptr);
  };
  if (request.has_input()) {
    int sample = 0;
    GenerateForRows(*generator, options, {}, [&](const Generation& generation) {
      for (const std::string& each : generation.texts)
        Require(!on_text || on_text(sample++, each, true), "cannot write the texts");
      // Files may be of any size, so what was streamed from them is not kept too.
      if (!on_text || request.has_logprobs() || !request.input().has_files()) add(generation);
    });
  } else if (request.chat() && !request.has_prompt() && !request.has_messages() &&
             context.host().read_message) {
    Converse(*generator, options, context, add);
  } else {
    add(generator->Generate(options, {on_text}));
  }
  return {std::move(answer).Finish(), std::move(text)};
}

REGISTER_COMMAND(generate, RunGenerate);

}  // namespace
}  // namespace paddle_lite
