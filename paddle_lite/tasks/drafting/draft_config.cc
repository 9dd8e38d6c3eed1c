#include "paddle_lite/tasks/drafting/draft_config.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "paddle_lite/io/text.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/tasks/drafting/column_choice.h"
#include "paddle_lite/tasks/drafting/draft.h"
#include "paddle_lite/tasks/task.h"

namespace paddle_lite {
namespace {

constexpr size_t kLineWidth = 100;

// `start`, and then the names in brackets, wrapped under the first of them.
std::string ListOption(const std::string& start, const std::vector<std::string>& names) {
  std::string text = start + '[';
  for (size_t i = 0, line_start = 0; i < names.size(); ++i) {
    const std::string item = Quoted(names[i]) + (i + 1 < names.size() ? "," : "");
    if (i > 0 && text.size() - line_start + item.size() + 2 > kLineWidth) {
      line_start = text.size() + 1;
      text += '\n' + std::string(start.size(), ' ');
    }
    text += (i > 0 ? " " : "") + item;
  }
  return text + "]\n";
}

// The bound on a run's work, which two cores get through in under a minute.
constexpr double kMostOperations = 2e12;
// Binning and embedding a number take as long as this many operations of a matrix product.
constexpr double kOperationsForNumber = 10'000;
constexpr double kStepsOfPatience = 1000;
constexpr double kMostValidationRows = 8000;
constexpr double kFewRareRows = 170;

int Clamped(double value, double least, double most) {
  return static_cast<int>(std::clamp(value, least, most));
}

struct TableSize {
  int64_t rows = 0;
  int64_t numbers = 0;  // A date counts as the numbers that it gives.
  int64_t categories = 0;
  int64_t texts = 0;
  double minority_share = 1;  // Of the rows outside the commonest class, if there are classes.
};

// The sizes and the training settings of a table's network. docs/tables.md says how they were
// chosen.
struct NetworkSize {
  static constexpr int kTextEmbedding = 32;
  static constexpr int kHidden = 192;

  explicit NetworkSize(const TableSize& table) {
    const int64_t columns = table.numbers + table.categories;
    const auto rows = static_cast<double>(table.rows);
    embedding = columns <= 40 ? 12 : (columns <= 100 ? 8 : 4);
    batch_size = Clamped(std::exp2(std::round(std::log2(rows / 30))), 16, 256);
    validation_share = Clamped(std::round(100 * kMostValidationRows / rows), 1, 15) / 100.0;

    // A network that is quick to learn, and has fine bins, learns a few rare rows by heart.
    if (table.minority_share < 0.2 && table.minority_share * rows < kFewRareRows) {
      bins = 16;
      learning_rate = 0.001;
    }

    const auto inputs = static_cast<double>(columns * embedding + table.texts * kTextEmbedding);
    const double operations_for_row = 6 * (inputs + kHidden) * kHidden +
                                      kOperationsForNumber * static_cast<double>(table.numbers);
    passes = Clamped(kMostOperations / (operations_for_row * rows), 8, 300);
    patience = Clamped(kStepsOfPatience * batch_size / rows, 5, 50);

    const auto bytes_in_row =
        static_cast<double>(32 + 12 * table.numbers + 8 * table.categories + 400 * table.texts);
    buffer_mb =
        Clamped(std::exp2(std::ceil(std::log2(1.5 * rows * bytes_in_row / (1 << 20)))), 64, 2048);
  }

  int embedding;            // For a number or a category.
  std::optional<int> bins;  // Unless the default suits.
  double learning_rate = 0.004;
  int batch_size;
  double validation_share;
  int passes;
  int patience;
  int buffer_mb;  // Enough to shuffle all the rows, within a limit.
};

TargetDraft DraftTarget(const ColumnProfile& column, const ColumnChoice& choice) {
  for (const Task* task : AllTasks()) {
    if (std::optional<TargetDraft> draft = task->DraftTarget(column, choice))
      return *std::move(draft);
  }
  Fail("no task predicts a target such as \"{}\"", column.name);
}

class ConfigDraft : public Draft {
 public:
  explicit ConfigDraft(const DraftRequest& request)
      : Draft(request, ToVector(request.options.drop())),
        target_choice_(AtPlace(files_.Name(), [&] { return ChooseForTarget(target(), options_); })),
        end_(DraftTarget(target(), target_choice_)) {
    for (const std::string& problem : table_.unnamed) LeaveOut(problem);
    for (const std::string& name : options_.drop()) LeaveOut(JsonString(name) + ", as asked");
    if (!options_.group().empty()) group_ = &table_.columns[FindInput(options_.group(), "--group")];
    std::vector<ColumnKind> kinds;
    kinds.reserve(table_.columns.size());
    for (const ColumnProfile& column : table_.columns)
      kinds.push_back(&column == &target() ? target_choice_.kind : AddInput(column));
    Require(!numbers_.empty() || !dates_.empty() || !embedded_.empty(),
            "{}: no column is left to predict \"{}\" from", files_.Name(), target().name);
    roles_ = FindColumnRoles(table_, kinds);
    RequireNoLeak();
  }

  std::string Text() {
    const auto count = [&](ColumnKind kind) {
      return std::ranges::count(embedded_, kind, [](const auto& each) { return each.second.kind; });
    };
    const NetworkSize size({table_.rows, std::ssize(numbers_) + 4 * std::ssize(dates_),
                            count(ColumnKind::kCategory) + std::ssize(roles_.amounts),
                            count(ColumnKind::kText), end_.minority_share});
    std::string text = Comment("", Summary()) + comments_ + "model {\n";
    text += NumberLayers(size);
    for (const auto& [name, choice] : embedded_) text += EmbeddedLayers(name, choice, size);
    for (const size_t i : roles_.amounts) text += AmountLayers(table_.columns[i].name, size);
    return text + OutputLayers() + "}\n" + Settings(size) + ScoreSettings() + end_.settings;
  }

 private:
  void LeaveOut(const std::string& reason) { Tell("left out: " + reason); }

  size_t FindInput(const std::string& name, std::string_view flag) const {
    return AtPlace(fmt::format("{}: {}", files_.Name(), flag), [&] {
      const size_t found = table_.Find(name);
      Require(found != table_.target, "expected another column than the target");
      return found;
    });
  }

  void RequireNoLeak() {
    for (const std::string& name : options_.trust())
      std::erase(roles_.giveaways, FindInput(name, "--trust"));
    if (roles_.giveaways.empty()) return;
    std::vector<std::string> names;
    std::vector<std::string> quoted;
    for (const size_t i : roles_.giveaways) {
      names.push_back(table_.columns[i].name);
      quoted.push_back(JsonString(names.back()));
    }
    const std::string finding =
        fmt::format("{} {} the target away, predicting it almost perfectly",
                    fmt::join(quoted, " and "), names.size() == 1 ? "gives" : "each give");
    Require(!roles_.has_rival,
            "{0}: {1}. Such a column is often derived from the target or filled in afterwards, and "
            "the model would ignore the others. If it is not known at the time of a prediction, "
            "give --drop={2}; if it is, give --trust={2}",
            files_.Name(), finding, fmt::format("{}", fmt::join(names, ",")));
    Tell("warning: " + finding + ", and no other column tells anything");
  }

  ColumnKind AddInput(const ColumnProfile& column) {
    const ColumnChoice choice =
        &column == group_ ? ColumnChoice{ColumnKind::kLeftOut, "new rows will be of other groups"}
                          : ChooseForInput(column, table_.rows);
    const std::string name = JsonString(column.name);
    if (choice.kind == ColumnKind::kLeftOut) {
      LeaveOut(name + ", because " + choice.reason);
      return choice.kind;
    }
    if (choice.is_doubtful)
      Tell(name +
           (choice.kind == ColumnKind::kNumber ? " is read as numbers: " : " is read as words: ") +
           choice.reason);
    if (choice.kind == ColumnKind::kNumber) {
      numbers_.push_back(column.name);
    } else if (choice.kind == ColumnKind::kDate) {
      dates_.push_back(column.name);
    } else {
      embedded_.emplace_back(column.name, choice);
      names_.insert(column.name);
    }
    return choice.kind;
  }

  std::string Summary() const {
    const std::string summary =
        fmt::format("{} of {} from {} rows, {}", end_.summary, JsonString(target().name),
                    table_.rows, target_choice_.reason);
    files_.notice(files_.Name() + ": " + summary);
    return "A " + summary + '.';
  }

  std::string NumberLayers(const NetworkSize& size) {
    if (numbers_.empty() && dates_.empty()) return "";
    const std::string data = Quoted(NewName("numbers"));
    std::string text =
        Comment("  ", "Numbers and dates are cut into quantile bins. Any of them may be missing.");
    text += fmt::format("  layer {{\n    name: {} type: \"data\"\n    data {{ binned {{\n", data);
    if (!numbers_.empty()) text += ListOption("      column: ", numbers_);
    if (!dates_.empty()) text += ListOption("      date: ", dates_);
    if (size.bins) text += fmt::format("      bins: {}\n", *size.bins);
    text += "    } }\n  }\n";
    vectors_.push_back(NewName("number_vectors"));
    return text +
           fmt::format("  layer {{ name: {} type: \"column_embedding\" input: {} size: {} }}\n\n",
                       Quoted(vectors_.back()), data, size.embedding);
  }

  std::string EmbeddedLayers(const std::string& name, const ColumnChoice& choice,
                             const NetworkSize& size) {
    const bool is_text = choice.kind == ColumnKind::kText;
    vectors_.push_back(NewName(name + "_vector"));
    std::string options = fmt::format("size: {} lookup {{ init_std: 0.1 }}", size.embedding);
    if (is_text) {
      options = fmt::format("size: {} lookup {{ pool: MEAN init_std: 0.01 }}",
                            NetworkSize::kTextEmbedding);
    } else if (choice.distinct > 100 && table_.rows < 100 * choice.distinct) {
      options =
          "size: 4\n" +
          Comment("    ", "Each value has few rows, which a freer vector would learn by heart.") +
          "    dropout: 0.5 learning_rate_scale: 0.1 lookup { init_std: 0.001 }\n ";
    }
    // What occurs only once counts as unseen, which trains the vector for unseen values.
    return fmt::format(
        "  layer {{ name: {0} type: \"data\" data {{ {1} }} }}{2}"
        "  layer {{ name: {3} type: \"lookup\" input: {0} {4} }}\n",
        Quoted(name),
        is_text ? "text { word_ngrams: 2 min_count: 2 max_size: 100000 }"
                : "category { min_count: 2 }",
        Comment("  ", choice.reason), Quoted(vectors_.back()), options);
  }

  std::string AmountLayers(const std::string& column, const NetworkSize& size) {
    const std::string data = Quoted(NewName(column + "_amount"));
    vectors_.push_back(NewName(column + "_amount_vector"));
    return Comment("  ", "The exact amount of " + JsonString(column) +
                             " matters, so it is a category too.") +
           fmt::format(
               "  layer {{ name: {0} type: \"data\" data {{ category {{ column: {1} amounts: true "
               "min_count: 2 }} }} }}\n"
               "  layer {{ name: {2} type: \"lookup\" input: {0} size: {3} lookup {{ init_std: 0.1 "
               "}} }}\n",
               data, Quoted(column), Quoted(vectors_.back()), size.embedding);
  }

  std::string OutputLayers() {
    const std::string output = Quoted(NewName(std::string(end_.output_name)));
    const std::string label = Quoted(target().name);
    return fmt::format("{}  layer {{ name: {} type: \"data\" data {{ {} {{}} }} }}\n",
                       embedded_.empty() && roles_.amounts.empty() ? "" : "\n", label,
                       end_.data_type) +
           fmt::format("  layer {{\n    name: {} type: \"ensemble_mlp\"\n", output) +
           ListOption("    input: ", vectors_) +
           fmt::format("    ensemble_mlp {{ hidden: [{0}, {0}] }}\n  }}\n", NetworkSize::kHidden) +
           fmt::format("  layer {{ name: {} type: \"{}\" input: [{}, {}] }}\n  output: {}\n",
                       Quoted(NewName("loss")), end_.loss_type, output, label, output);
  }

  std::string Settings(const NetworkSize& size) {
    if (table_.rows_without_target > 0 ||
        (target_choice_.kind == ColumnKind::kNumber && target().filled < table_.rows))
      reading().set_skip_rows_without(target().name);
    if (size.buffer_mb > reading().buffer_mb() && !reading().has_buffer_mb())
      reading().set_buffer_mb(size.buffer_mb);
    return TrainDataBlock() +
           fmt::format(
               "optimizer {{ type: \"adamw\" learning_rate: {} weight_decay: 0.03 }}\n"
               "weight_average {{}}\nbatch_size: {}\nnum_passes: {}\nvalidation_share: {}\n"
               "early_stopping {{ patience: {} }}\n",
               size.learning_rate, size.batch_size, size.passes, size.validation_share,
               size.patience);
  }

  std::string ScoreSettings() const {
    if (group_ != nullptr)
      return fmt::format("validation_split {{ group: {} }}\n", Quoted(group_->name));
    std::string options;
    if (roles_.time) options = "  time: " + Quoted(table_.columns[*roles_.time].name) + '\n';
    std::vector<std::string> groups;
    groups.reserve(roles_.groups.size());
    for (const size_t i : roles_.groups) groups.push_back(table_.columns[i].name);
    if (!groups.empty()) options += ListOption("  unseen: ", groups);
    if (options.empty()) return "";
    return Comment(
               "",
               "Training is repeated without the latest rows, or some groups, to score on those.") +
           "trials {\n" + options + "}\n";
  }

  ColumnChoice target_choice_;
  TargetDraft end_;
  const ColumnProfile* group_ = nullptr;
  ColumnRoles roles_;
  std::vector<std::string> numbers_;
  std::vector<std::string> dates_;
  std::vector<std::pair<std::string, ColumnChoice>> embedded_;  // Categories and texts.
  std::vector<std::string> vectors_;                            // The layers that the MLP reads.
};

}  // namespace

std::string DraftConfig(const schema::Drafting& options, const schema::Data& train_data,
                        const std::filesystem::path& path, const RunOptions& run) {
  const DraftRequest request{
      options,
      ChooseFiles(ConfigFile("", "config"), DataUse::kTrain, train_data, "train_data", run),
      "." / path.parent_path()};
  for (const Task* task : AllTasks()) {
    if (std::optional<std::string> config = task->DraftConfig(request)) return *std::move(config);
  }
  return ConfigDraft(request).Text();
}

}  // namespace paddle_lite
