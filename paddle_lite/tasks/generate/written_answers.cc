#include "paddle_lite/tasks/generate/written_answers.h"

#include <algorithm>
#include <map>
#include <utility>

#include "paddle_lite/data/encoders/chat_row.h"
#include "paddle_lite/data/encoders/subword_encoder.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/generate/generate.h"

namespace paddle_lite {
namespace {

// A model that has not learned the job would otherwise go on to the end of its context.
int RoomForAnswer(const TextGenerator& generator, const std::string& expected) {
  constexpr int kSpareTokens = 32;
  const Encoder& encoder = *generator.model().graph.node(generator.loop().feed).encoder;
  return 2 * static_cast<int>(encoder.traits().subwords->tokenizer().EncodeIds(expected).size()) +
         kSpareTokens;
}

SampleScores ScoresByMetric(const std::string& metric, std::span<const AnswerScore> answers) {
  SampleScores scores{metric};
  NgramCounts ngrams;
  for (const AnswerScore& answer : answers) {
    const FieldCounts& fields = answer.all_fields;
    const double characters = answer.ngrams.orders[0].expected;
    if (metric == "field_f1") scores.Add(2 * fields.right, fields.expected + fields.written);
    if (metric == "exact_match") scores.Add(answer.is_exact ? 1 : 0);
    if (metric == "valid_json" && answer.expects_json) scores.Add(answer.is_json ? 1 : 0);
    if (metric == "chrf") scores.Add(answer.ngrams.ChrF() * characters, characters);
    ngrams.Add(answer.ngrams);
  }
  if (metric == "chrf") scores.exact = ngrams.ChrF();
  return scores;
}

std::map<std::string, FieldCounts> CountByField(std::span<const AnswerScore> answers) {
  std::map<std::string, FieldCounts> fields;
  for (const AnswerScore& answer : answers) {
    for (const auto& [name, counts] : answer.fields) fields[name].Add(counts);
  }
  return fields;
}

std::string CutForReport(std::string_view text, size_t characters) {
  std::string cut = fmt::format("{:.{}}", text, characters);
  return cut.size() < text.size() ? cut + "…" : cut;
}

}  // namespace

WrittenAnswers::WrittenAnswers(std::span<const std::vector<std::string>> rows,
                               const WritingOptions& options)
    : texts_(rows.size()) {
  const SharedModel model = options.get_model();
  TextGenerator generator(model, {.threads = model->options.threads});
  GenerateHost host;
  if (options.should_stop)
    host.on_text = [&](int, std::string_view, bool) { return !options.should_stop(); };
  schema::GenerateRequest shared;
  shared.set_chat(true);
  shared.set_greedy(true);
  std::vector<size_t> asked;
  NotedValues refused;
  const std::vector<Generation> results = generator.RunCall([&](int64_t call) {
    for (const std::vector<std::string>& fields : rows) {
      const std::vector<Message> messages = ConversationOfRow(fields).messages;
      const Message& answer = messages.back();
      const Question& question = questions_.emplace_back(
          Question{fields.back(), messages.size() > 1 ? messages.end()[-2].content : "",
                   TextAndCalls(answer.content, answer.tool_calls)});
      try {
        schema::GenerateRequest request = RequestOfRow(shared, fields).request;
        request.set_max_length(
            options.max_length > 0
                ? options.max_length
                : RoomForAnswer(generator, answer.reasoning + question.expected));
        generator.Submit(request, host, call, /*of_one_user=*/true);
        asked.push_back(questions_.size() - 1);
      } catch (const Error& error) {
        refused.Add(fmt::format("{}: {}", question.place, error.what()));
      }
    }
  });
  int64_t cut = 0;
  for (size_t i = 0; i < asked.size(); ++i) {
    const SampleDetails& details = results[i].details.at(0);
    texts_[asked[i]] = TextAndCalls(results[i].texts[0], details.tool_calls);
    cut += details.finish_reason == FinishReason::kMaxLength ? 1 : 0;
  }
  scores_ = Score(texts_);
  const Notice notice = NoticeOf(model->options);
  if (refused.count > 0) {
    notice(
        fmt::format("{} of {} rows cannot be answered, and count as empty answers; the first is {}",
                    refused.count, rows.size(), refused.first));
  }
  if (cut > 0) {
    notice(fmt::format("{} of {} answers were cut at {}", cut, rows.size(),
                       options.max_length > 0
                           ? "max_length"
                           : "over twice the expected length; see test's max_length"));
  }
}

std::vector<AnswerScore> WrittenAnswers::Score(std::span<const std::string> texts) const {
  std::vector<AnswerScore> scores;
  scores.reserve(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) scores.emplace_back(questions_[i].expected, texts[i]);
  return scores;
}

MetricValues WrittenAnswers::Results() const {
  const bool expects_json = std::ranges::any_of(scores_, &AnswerScore::expects_json);
  MetricValues results;
  for (const std::string metric : {"exact_match", "valid_json", "field_f1", "chrf"}) {
    if (expects_json || metric == "exact_match" || metric == "chrf")
      results.emplace_back(metric, ScoresByMetric(metric, scores_).Value());
  }
  return results;
}

// It depends only on the expected answers, so that any two models are judged alike.
std::string WrittenAnswers::ChooseMainMetric() const {
  constexpr double kMostCharactersOfLabel = 30;
  const auto is_usual = [this](const auto& holds) {
    return 2 * std::ranges::count_if(scores_, holds) >= std::ssize(scores_);
  };
  if (is_usual([](const AnswerScore& each) { return each.all_fields.expected > 0; }))
    return "field_f1";
  const bool are_short = is_usual([](const AnswerScore& each) {
    return each.ngrams.orders[0].expected <= kMostCharactersOfLabel;
  });
  return are_short ? "exact_match" : "chrf";
}

Judgement WrittenAnswers::Judge() const {
  const std::string metric = ChooseMainMetric();
  std::map<std::string_view, int64_t> counts;
  std::vector<std::string> prompts;
  std::string_view commonest = questions_[0].expected;
  for (const Question& question : questions_) {
    const int64_t count = ++counts[question.expected];
    if (count > counts[commonest]) commonest = question.expected;
    prompts.push_back(question.prompt);
  }
  const SampleScores copying = ScoresByMetric(metric, Score(prompts));
  // An answer that comes only once would be a guess that knows its own row.
  const std::string usual(counts[commonest] > 1 ? commonest : "");
  const SampleScores repeating = ScoresByMetric(metric, Score(std::vector(texts_.size(), usual)));
  const bool copies = usual.empty() || copying.Value() > repeating.Value();
  return {ScoresByMetric(metric, scores_),
          copies ? "copying the prompt" : "always the commonest answer",
          copies ? copying : repeating};
}

void WrittenAnswers::AddToReport(Report& report, std::span<const std::string> rivals_texts) const {
  if (rivals_texts.size() != texts_.size()) rivals_texts = {};
  ListFields(report, rivals_texts);
  ListWorst(report, rivals_texts);
}

void WrittenAnswers::ListFields(Report& report, std::span<const std::string> rivals_texts) const {
  constexpr size_t kMostFields = 200;
  const std::map<std::string, FieldCounts> counted = CountByField(scores_);
  std::vector<std::pair<std::string, FieldCounts>> fields(counted.begin(), counted.end());
  std::ranges::stable_sort(fields, {}, [](const auto& each) { return -each.second.expected; });
  fields.resize(std::min(fields.size(), kMostFields));
  std::map<std::string, FieldCounts> of_rival = CountByField(Score(rivals_texts));
  OrderedJson rows;
  for (const auto& [name, counts] : fields) {
    rows.push_back({{"name", name},
                    {"samples", static_cast<int64_t>(counts.expected)},
                    {"precision", counts.right / counts.written},
                    {"recall", counts.right / counts.expected},
                    {"f1", counts.F1()},
                    {"_bar", counts.F1()}});
    if (!rivals_texts.empty()) rows.back()["baseline_f1"] = of_rival[name].F1();
  }
  ReportTable table{.name = "fields",
                    .title = "Fields",
                    .explanation =
                        "Precision is the share of a field's written values that are "
                        "right, and recall the share of its expected ones that are written.",
                    .columns = {{"name", "field", "field"},
                                {"samples", "expected", "expected"},
                                {"precision", "precision", "precision", 3},
                                {"recall", "recall", "recall", 3},
                                {"f1", "f1", "F1", 3}},
                    .rows_in_terminal = 12,
                    .worst_by = "f1"};
  if (!rivals_texts.empty())
    table.columns.insert(table.columns.end() - 1,
                         {"baseline_f1", "baseline's f1", "baseline's F1", 3});
  report.AddTable(table, std::move(rows));
}

void WrittenAnswers::ListWorst(Report& report, std::span<const std::string> rivals_texts) const {
  constexpr size_t kMostListed = 10;
  constexpr size_t kCharactersInTerminal = 44;
  constexpr size_t kCharactersOnPage = 2000;
  std::vector<std::pair<double, size_t>> wrong;
  for (size_t i = 0; i < scores_.size(); ++i) {
    const FieldCounts& fields = scores_[i].all_fields;
    if (!scores_[i].is_exact)
      wrong.emplace_back(fields.expected > 0 ? fields.F1() : scores_[i].ngrams.ChrF(), i);
  }
  std::ranges::sort(wrong);
  wrong.resize(std::min(wrong.size(), kMostListed));
  OrderedJson rows;
  for (const auto& [score, i] : wrong) {
    const auto& [place, prompt, expected] = questions_[i];
    OrderedJson texts = OrderedJson::array();
    const auto show = [&](const char* name, const OrderedJson& text) {
      texts.push_back(OrderedJson::array({name, text}));
    };
    const std::string shown = CutForReport(expected, kCharactersOnPage);
    const auto show_answer = [&](const char* name, const std::string& text) {
      show(name, CutForReport(text, kCharactersOnPage));
      show("changes", TextChanges(shown, CutForReport(text, kCharactersOnPage)));
    };
    show("row", place);
    show("prompt", CutForReport(prompt, kCharactersOnPage));
    show("expected", shown);
    show_answer("model", texts_[i]);
    if (!rivals_texts.empty()) show_answer("baseline", rivals_texts[i]);
    // The terminal has little room, so it shows the two from just before their first difference.
    const size_t same = std::ranges::mismatch(expected, texts_[i]).in1 - expected.begin();
    const size_t start =
        SizeOfWholeCharacters(expected.substr(0, same - std::min<size_t>(same, 16)));
    const auto part_of = [&](std::string_view text) {
      return (start > 0 ? "…" : "") + CutForReport(text.substr(start), kCharactersInTerminal);
    };
    rows.push_back({{"place", place},
                    {"score", score},
                    {"prompt", prompt},
                    {"expected", expected},
                    {"answer", texts_[i]},
                    {"_expected", part_of(expected)},
                    {"_answer", part_of(texts_[i])},
                    {"_texts", texts}});
    if (!rivals_texts.empty()) rows.back()["baseline_answer"] = rivals_texts[i];
  }
  report.AddTable({"worst_answers",
                   "Worst answers",
                   "By field F1, or else by chrF. In the changes, what an answer lacks is struck "
                   "out, and what it adds is green.",
                   {{"place", "worst row", ""},
                    {"score", "score", "score", 2},
                    {"_expected", "expected", ""},
                    {"_answer", "answer", ""},
                    {.member = "_texts", .on_page = "texts", .stacks_pairs = true}}},
                  std::move(rows));
}

}  // namespace paddle_lite
