#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <utility>

#include "base/check.h"
#include "tools/trainer/command.h"

DEFINE_string(prompt, "", "The text that each sample continues.");
DEFINE_int32(count, 1, "How many samples to write; 1 by default.");
DEFINE_int32(max_length, 0,
             "The most tokens that a sample gets after the prompt. By default it runs to the "
             "model's end token or its context; a model with no end token writes 200.");
DEFINE_double(temperature, 1, "Below 1 favours likely tokens, and above 1 unlikely ones.");
DEFINE_int32(top_k, 0, "Sample only from the k most likely tokens.");
DEFINE_double(top_p, 1,
              "Nucleus sampling: sample only from the most likely tokens whose probabilities add "
              "up to this.");
DEFINE_bool(greedy, false, "Always take the likeliest token, as --temperature=0 does.");
DEFINE_double(min_p, 0,
              "Sample only from tokens at least this many times as likely as the likeliest.");
DEFINE_double(repetition_penalty, 1,
              "Above 1 makes the tokens of the prompt and the sample less likely to come again.");
DEFINE_string(
    stop, "",
    "Text before which a sample ends, or a JSON list of several, such as [\"\\n\", \"END\"].");
DEFINE_int32(
    logprobs, 0,
    "With --json, report each token's log-probability, and those of this many likeliest tokens.");
DEFINE_bool(chat, false,
            "Answer the prompt as a user's message. With no prompt, hold a conversation on "
            "standard input.");
DEFINE_string(system, "", "With --chat, the system message.");

namespace paddle_lite::trainer {
namespace {

// Prints each sample on its own line. Once a sample has contained a line break, "-----" separates
// the samples.
class SamplePrinter {
 public:
  bool operator()(int /*sample*/, std::string_view piece, bool ends) {
    has_lines_ = has_lines_ || piece.find('\n') != std::string_view::npos;
    if (std::exchange(has_ended_, ends) && has_lines_) std::cout << "-----\n";
    std::cout << (on_terminal_ ? EscapeControls(piece, KeepLayout::kLinesAndTabs)
                               : std::string(piece))
              << (ends ? "\n" : "");
    return static_cast<bool>(std::cout.flush());
  }

 private:
  // A model repeats the escape codes in its training text. A pipe or a file gets the exact text.
  bool on_terminal_ = isatty(STDOUT_FILENO) != 0;
  bool has_lines_ = false;
  bool has_ended_ = false;
};

// Collects the result for --json.
class GenerationReport {
 public:
  explicit GenerationReport(const Generator& generator) : generator_(generator) {}

  void Add(const Generation& generation) {
    if (!FLAGS_json) return;
    tokens_ += generation.tokens;
    for (const std::string& text : generation.texts) texts_.push_back(text);
    for (const SampleDetails& details : generation.details) samples_.push_back(Describe(details));
    for (const std::string& token : generation.unseen) {
      if (std::ranges::find(unseen_, token) == unseen_.end()) unseen_.push_back(token);
    }
  }

  Result Finish() const {
    return {{{"texts", texts_}, {"tokens", tokens_}, {"unseen", unseen_}, {"samples", samples_}},
            ""};
  }

 private:
  Json DescribeToken(int32_t id, float log_probability) const {
    return {{"id", id}, {"token", generator_.TokenBytes(id)}, {"logprob", log_probability}};
  }

  Json Describe(const SampleDetails& details) const {
    Json sample = {{"finish_reason", ToString(details.finish_reason)},
                   {"prompt_tokens", details.prompt_tokens},
                   {"reused_tokens", details.reused_tokens},
                   {"ids", details.ids}};
    for (size_t i = 0; i < details.log_probabilities.size(); ++i) {
      Json token = DescribeToken(details.ids[i], details.log_probabilities[i]);
      if (!details.token_bytes[i].empty()) token["token"] = details.token_bytes[i];
      if (!details.top_tokens.empty()) {
        for (const auto& [id, log_probability] : details.top_tokens[i])
          token["top"].push_back(DescribeToken(id, log_probability));
      }
      sample["logprobs"].push_back(std::move(token));
    }
    return sample;
  }

  const Generator& generator_;
  std::vector<std::string> texts_;
  int64_t tokens_ = 0;
  std::vector<std::string> unseen_;
  Json samples_ = Json::array();
};

std::vector<std::string> StopsFromFlag() {
  if (!WasGiven("stop")) return {};
  const Json list = Json::parse(FLAGS_stop, nullptr, /*allow_exceptions=*/false);
  const auto is_text = [](const Json& item) { return item.is_string(); };
  if (!list.is_array() || list.empty() || !std::all_of(list.begin(), list.end(), is_text))
    return {FLAGS_stop};
  return list.get<std::vector<std::string>>();
}

GenerateOptions GenerateOptionsFromFlags() {
  GenerateOptions options{FLAGS_prompt, FLAGS_count};
  if (WasGiven("max_length")) options.max_length = FLAGS_max_length;
  if (WasGiven("temperature")) options.temperature = FLAGS_temperature;
  if (WasGiven("top_k")) options.top_k = FLAGS_top_k;
  if (WasGiven("top_p")) options.top_p = FLAGS_top_p;
  if (WasGiven("min_p")) options.min_p = FLAGS_min_p;
  if (WasGiven("repetition_penalty")) options.repetition_penalty = FLAGS_repetition_penalty;
  if (WasGiven("logprobs")) options.log_probabilities = FLAGS_logprobs;
  if (FLAGS_greedy) options.temperature = 0;
  options.chat = FLAGS_chat;
  options.system = FLAGS_system;
  options.stop = StopsFromFlag();
  return options;
}

// Drops the oldest exchanges if the answer has no room. What remains is then read again, so they go
// until half of the room is free, and the next turns find their past in the cache. Returns false if
// the latest message does not fit the context even alone.
bool MakeRoomForAnswer(const Generator& generator, GenerateOptions& options) {
  const int64_t context = generator.context_length();
  if (context == 0) return true;
  std::vector<Message>& messages = options.messages;
  const auto length_without = [&](int64_t exchanges) {
    return generator.CountPromptTokens(
        {.system = options.system, .messages = {messages.begin() + 2 * exchanges, messages.end()}});
  };
  const int64_t exchanges = std::ssize(messages) / 2;
  const int64_t alone = length_without(exchanges);
  if (alone > context) return false;
  const int64_t room =
      context - std::min<int64_t>(options.max_length.value_or(context / 4), context / 2);
  if (exchanges == 0 || length_without(0) <= room) return true;
  int64_t too_few = 0;
  int64_t enough = exchanges;
  while (enough - too_few > 1) {
    const int64_t middle = std::midpoint(too_few, enough);
    (length_without(middle) <= std::midpoint(alone, room) ? enough : too_few) = middle;
  }
  messages.erase(messages.begin(), messages.begin() + 2 * enough);
  Log(fmt::format("the context of {} tokens is full, so the oldest {} messages are forgotten",
                  context, 2 * enough));
  return true;
}

// Each line of standard input is a message of the user.
void Converse(Generator& generator, GenerateOptions options, GenerationReport& report) {
  Require(options.count == 1,
          "a conversation has one answer to each message; --count needs --prompt");
  generator.CountPromptTokens(options);  // A model that cannot chat fails before anything is typed.
  const bool is_typed = isatty(STDIN_FILENO) != 0;
  if (is_typed) Log("Type a message and press Enter. Ctrl-D ends the conversation.");
  for (std::string line; std::cout;) {
    if (is_typed) std::cerr << "> " << std::flush;
    if (!std::getline(std::cin, line)) break;
    if (line.ends_with('\r')) line.pop_back();
    if (line.find_first_not_of(" \t") == std::string::npos) continue;
    options.messages.push_back({"user", line});
    if (!MakeRoomForAnswer(generator, options)) {
      const std::string problem =
          fmt::format("the message is longer than the model's context of {} tokens",
                      generator.context_length());
      Require(is_typed, "{}", problem);
      Log(problem);
      options.messages.pop_back();
      continue;
    }
    if (!FLAGS_json) options.on_text = SamplePrinter();
    const Generation answer = generator.Generate(options);
    report.Add(answer);
    options.messages.push_back({"assistant", answer.texts[0]});
    const FinishReason reason = answer.details[0].finish_reason;
    if (is_typed && reason == FinishReason::kMaxLength)
      Log(fmt::format("the answer was cut at {} tokens; see --max_length", answer.tokens));
    if (is_typed && reason == FinishReason::kFullContext)
      Log("the answer was cut, because the context is full");
  }
  if (is_typed) std::cerr << '\n';
}

Result RunGenerate(const std::string& /*operand*/) {
  GenerateOptions options = GenerateOptionsFromFlags();
  Require(!options.log_probabilities || FLAGS_json, "--logprobs is reported only with --json");
  GeneratorOptions generator_options{.threads = FLAGS_threads};
  if (WasGiven("batch_size")) generator_options.batch_size = FLAGS_batch_size;
  Generator generator(LoadModelFromFlags(), generator_options);
  GenerationReport report(generator);
  if (!FLAGS_input.empty()) {
    SamplePrinter print;
    generator.GenerateFromFiles(FLAGS_input, options, [&](const Generation& generation) {
      report.Add(generation);
      for (const std::string& text : generation.texts)
        Require(FLAGS_json || print(0, text, true), "cannot write to standard output");
    });
  } else if (FLAGS_chat && !WasGiven("prompt")) {
    Converse(generator, options, report);
  } else {
    if (!FLAGS_json) options.on_text = SamplePrinter();
    report.Add(generator.Generate(options));
  }
  return report.Finish();
}

}  // namespace

Command GenerateCommand() {
  return {.name = "generate",
          .summary = "Generates text with a language model, and streams it.",
          .required_flags = {"model"},
          .optional_flags = {"prompt", "count", "max_length", "temperature", "top_k", "top_p",
                             "greedy", "min_p", "repetition_penalty", "stop", "logprobs", "chat",
                             "system", "input", "batch_size", "config"},
          .run = RunGenerate};
}

}  // namespace paddle_lite::trainer
