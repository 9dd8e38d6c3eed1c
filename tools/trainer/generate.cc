#include <unistd.h>

#include <iostream>

#include "tools/trainer/command.h"

DEFINE_string(prompt, "", "The text that each sample continues.");
DEFINE_int32(count, 1, "How many samples to write; 1 by default.");
DEFINE_int32(max_length, 200,
             "The most tokens that a sample gets after the prompt; 200 by default.");
DEFINE_double(temperature, 1, "Below 1 favours likely tokens, and above 1 unlikely ones.");
DEFINE_int32(top_k, 0, "Sample only from the k most likely tokens.");
DEFINE_double(top_p, 1,
              "Nucleus sampling: sample only from the most likely tokens whose probabilities add "
              "up to this.");
DEFINE_bool(greedy, false, "Always take the likeliest token, as --temperature=0 does.");

namespace paddle_lite::trainer {
namespace {

// Each sample is printed on its own line. Once a sample has contained a line break, "-----"
// separates the samples.
auto PrintAsItComes(int count) {
  // A model repeats the escape codes in its training text. A pipe or a file gets the exact text.
  const bool on_terminal = isatty(STDOUT_FILENO) != 0;
  return [count, on_terminal, has_lines = false](int sample, std::string_view piece,
                                                 bool ends) mutable {
    has_lines = has_lines || piece.find('\n') != std::string_view::npos;
    std::cout << (on_terminal ? EscapeControls(piece, KeepLayout::kLinesAndTabs)
                              : std::string(piece))
              << (!ends                             ? ""
                  : has_lines && sample + 1 < count ? "\n-----\n"
                                                    : "\n");
    return static_cast<bool>(std::cout.flush());
  };
}

Result RunGenerate(const std::string& /*operand*/) {
  GenerateOptions options{FLAGS_prompt, FLAGS_count, FLAGS_max_length};
  if (WasGiven("temperature")) options.temperature = FLAGS_temperature;
  if (WasGiven("top_k")) options.top_k = FLAGS_top_k;
  if (WasGiven("top_p")) options.top_p = FLAGS_top_p;
  if (FLAGS_greedy) options.temperature = 0;
  if (!FLAGS_json) options.on_text = PrintAsItComes(options.count);
  const Generation generation =
      Generator(LoadModelFromFlags(), {.threads = FLAGS_threads}).Generate(options);
  return {
      {{"texts", generation.texts}, {"tokens", generation.tokens}, {"unseen", generation.unseen}},
      ""};
}

}  // namespace

Command GenerateCommand() {
  return {.name = "generate",
          .summary = "Generates text with a language model, and streams it.",
          .required_flags = {"model"},
          .optional_flags = {"prompt", "count", "max_length", "temperature", "top_k", "top_p",
                             "greedy", "config"},
          .run = RunGenerate};
}

}  // namespace paddle_lite::trainer
