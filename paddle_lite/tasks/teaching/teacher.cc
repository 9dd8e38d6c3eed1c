#include "paddle_lite/tasks/teaching/teacher.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <optional>

#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/inference/top_positions.h"
#include "paddle_lite/pretrained/published_model.h"
#include "paddle_lite/tasks/answers/answerer.h"
#include "paddle_lite/tasks/classify/decision.h"
#include "paddle_lite/tasks/regress/quantiles.h"

namespace paddle_lite {
namespace {

// The rest of a distribution is nearly nothing, and would make memory grow with the classes.
constexpr int kLikelyClasses = 16;

enum class Lesson : uint8_t { kClass, kLabels, kTags, kNumbers };

std::string_view DescribeLesson(Lesson lesson) {
  constexpr std::array kNames = {"one class for each row", "any number of labels for each row",
                                 "a tag for each word", "numbers"};
  return kNames[static_cast<size_t>(lesson)];
}

// What the first loss compares with. It is nothing if no teacher could give that.
std::optional<Lesson> LessonOf(const Graph& graph) {
  if (graph.losses().empty()) return std::nullopt;
  const Node& loss = graph.node(graph.losses()[0]);
  const DataLayerConfig& data = graph.node(loss.target()).config->data();
  if (!ComparesWithTarget(*loss.config)) return std::nullopt;
  if (data.has_label()) return data.label().multiple() ? Lesson::kLabels : Lesson::kClass;
  if (data.tags().has_of()) return Lesson::kTags;
  return data.has_numbers() ? std::optional(Lesson::kNumbers) : std::nullopt;
}

class KeptRowKeys : public KeptColumns {
 public:
  KeptRowKeys() : KeptColumns(std::vector<std::string>()) { fields_.has_key = true; }
};

// Turns the teacher's output for one sample into the fields of the student's target.
class AnswerTaker {
 public:
  AnswerTaker(Lesson lesson, TeacherAnswers& answers) : lesson_(lesson), answers_(answers) {}

  void Take(const Output& output, int64_t sample, uint64_t key) {
    std::vector<std::string>& fields = answers_.targets->rows[key];
    if (lesson_ == Lesson::kNumbers) return TakeNumbers(output, sample, fields);
    answers_.class_names.resize(output.shape.back());
    answers_.likely_count = std::min<int64_t>(kLikelyClasses, output.shape.back());
    std::vector<TeacherAnswers::Likely>& likely = answers_.likely[key];
    if (lesson_ == Lesson::kTags) return TakeTags(output, sample, fields, likely);
    std::string& field = fields.emplace_back();
    for (const Label& label : output.LabelsOf(sample)) {
      Require(std::isfinite(label.probability), "the teacher's answer is not finite");
      NoteName(label);
      if (lesson_ == Lesson::kClass && likely.empty()) field = label.name;
      if (lesson_ == Lesson::kLabels && (likely.empty() || label.probability > 0.5F))
        (field += kListMark) += label.name;
      likely.push_back({label.id, label.probability});
    }
  }

 private:
  void NoteName(const Label& label) {
    if (!answers_.class_names[label.id].empty()) return;
    answers_.class_names[label.id] = label.name;
    answers_.targets->class_keys.insert(NameKey(label.name));
  }

  // Of quantiles, it takes the median.
  void TakeNumbers(const Output& output, int64_t sample, std::vector<std::string>& fields) const {
    const std::span<const double> values = output.DoublesOf(sample);
    const size_t width = values.size() / std::max<size_t>(output.levels.size(), 1);
    Require(width == answers_.targets->target_count,
            "the teacher gives {} numbers for each row, but the target has {} columns", width,
            answers_.targets->target_count);
    for (const double value : values.subspan(IndexOfMedian(output.levels) * width, width)) {
      Require(std::isfinite(value), "the teacher's answer is not finite");
      fields.push_back(fmt::format("{}", value));
    }
  }

  // The words go along with the tags, since the student might cut the text otherwise.
  void TakeTags(const Output& output, int64_t sample, std::vector<std::string>& fields,
                std::vector<TeacherAnswers::Likely>& likely) {
    fields.resize(2);
    const int64_t tags = output.shape.back();
    for (int64_t word = output.offsets[sample]; word < output.offsets[sample + 1]; ++word) {
      const Label& chosen = output.labels[word];
      NoteName(chosen);
      (fields[0] += kListMark) += chosen.name;
      (fields[1] += kListMark) += output.words[word].text;
      const std::span<const float> logits = output.floats.subspan(word * tags, tags);
      FindTopPositions(logits, answers_.likely_count, top_);
      // A tag scheme may rule out the likeliest tag.
      std::swap(top_[0], *std::find(top_.begin(), top_.end() - 1, chosen.id));
      top_[0] = chosen.id;
      const double total = LogSumExp(logits);
      for (const int32_t id : top_)
        likely.push_back({id, static_cast<float>(std::exp(logits[id] - total))});
    }
  }

  Lesson lesson_;
  TeacherAnswers& answers_;
  std::vector<int32_t> top_;
};

// Labels under another name than the config's would otherwise be passed over in silence.
void NoteRowsWithOwnTargets(const DataFiles& files) {
  const PlainColumns target(files.supplied->columns);
  int64_t own = 0;
  RowFiles rows(files, {&target});
  while (rows.Next()) own += rows.has_own_target() ? 1 : 0;
  files.notice(fmt::format(
      "{}: {} rows have a target of their own in {}, and the teacher labels the other {}",
      files.Name(), own, target.columns()[0].Describe(), rows.row() + 1 - own));
}

}  // namespace

TeacherAnswers AskTeacher(const SharedModel& teacher, const ConfigFile& student, DataFiles files) {
  const Graph graph(student);
  const std::optional<Lesson> lesson = LessonOf(graph);
  Require(lesson.has_value(),
          "a teacher can give a `label`, `numbers`, or the `tags` of some words, but the config's "
          "first loss has no such target");
  OutputDecoders decoders =
      ChooseDecoders(*teacher, {}, {.k = kLikelyClasses, .may_read_texts = true});
  // A published regressor has no loss, and gives plain numbers.
  const bool is_plain =
      teacher->graph.losses().empty() && decoders[0]->node().name() == kLogitsLayer;
  const std::optional<Lesson> taught = is_plain ? Lesson::kNumbers : LessonOf(teacher->graph);
  Require(taught == lesson, "the config learns {}, but the teacher {}", DescribeLesson(*lesson),
          taught ? fmt::format("gives {}", DescribeLesson(*taught))
                 : "is no classifier, regressor or tagger");
  Require(AreRows(student, files), "{}: a teacher needs rows of text or images, not tensors",
          files.Name());
  files.RequireRereadable();
  files.options.config.clear_skip_rows_without();

  TeacherAnswers answers;
  answers.targets->columns = graph.node(graph.node(graph.losses()[0]).target()).encoder->columns();
  if (lesson == Lesson::kNumbers) answers.targets->target_count = answers.targets->columns.size();
  decoders.resize(1);
  const FilePass pass{files, GoalOf(decoders), std::make_unique<KeptRowKeys>()};
  Answerer answerer(teacher, std::move(decoders), {}, &pass);
  for (const Node* input : NeededDataLayers(teacher->graph, answerer.predictor().plan())) {
    std::ranges::copy_if(input->encoder->columns(), std::back_inserter(answers.targets->sources),
                         [](const ColumnRef& column) { return !column.is_optional; });
  }
  AnswerTaker taker(*lesson, answers);
  answerer.PredictFiles(pass, answerer.predictor().batch_size(), [&](const Batch& batch) {
    Output output = answerer.outputs()[0];
    const std::vector<double> plain(output.floats.begin(),
                                    is_plain ? output.floats.end() : output.floats.begin());
    if (is_plain) output.doubles = plain;
    Require(lesson == Lesson::kNumbers ? !output.doubles.empty()
            : lesson == Lesson::kTags  ? output.is_tagged
                                       : !output.labels.empty(),
            "the teacher's first output, \"{}\", is not what its loss compares with the target",
            output.layer);
    for (int64_t sample = 0; sample < batch.samples; ++sample)
      taker.Take(output, sample, std::stoull(batch.kept[sample].back()));
  });
  files.supplied = answers.targets;
  NoteRowsWithOwnTargets(files);
  return answers;
}

}  // namespace paddle_lite
