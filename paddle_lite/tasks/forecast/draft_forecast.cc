#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/data/encoders/window_encoder.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/tasks/drafting/draft.h"
#include "paddle_lite/tasks/forecast/forecast_task.h"

namespace paddle_lite {
namespace {

// What the choice of a forecast's network depends on.
struct SeriesSurvey {
  SeriesStep step;
  int64_t series = 0;
  int64_t rows = 0;
  int64_t length = 0;  // That of the series which the median row is in.
  double days = 0;     // The longest series' span, if the times are dates.

  double days_in_step() const {
    return step.unit == SeriesStep::Unit::kMonth ? step.size * 365.25 / 12
                                                 : step.size / kSecondsInDay;
  }
};

SeriesSurvey SurveySeries(const DataFiles& files, const std::string& target, CellType time_type) {
  const PlainColumns past(
      {{.name = target, .series = {.past = 1}, .type = CellType::kNumber},
       {.name = SeriesKeyColumns(files.options.config)[0].name, .type = time_type}});
  RowFiles rows(files, {&past});
  rows.Next();
  const SeriesTable& table = rows.series()->table();
  SeriesSurvey survey{rows.series()->step(), std::ssize(table.series())};
  std::vector<int64_t> lengths;
  for (const SeriesTable::Series& series : table.series()) {
    const std::span<const RowStamp> stamps = table.StampsOf(series);
    lengths.push_back(
        std::ranges::count_if(stamps, [](const RowStamp& row) { return row.has_values != 0; }));
    survey.rows += lengths.back();
    if (table.has_dates())
      survey.days = std::max(survey.days, (stamps.back().time - stamps[0].time) / kSecondsInDay);
  }
  std::ranges::sort(lengths);
  for (int64_t i = 0, before = 0; 2 * before < survey.rows; ++i)
    before += survey.length = lengths[i];
  return survey;
}

// The steps of the longest season that a past can hold, and how many of those it should.
std::pair<int64_t, int64_t> ChooseSeason(const SeriesSurvey& survey) {
  constexpr int64_t kLongestSeason = 1500;
  if (survey.step.unit == SeriesStep::Unit::kNumber) return {24, 7};
  const double days = survey.days_in_step();
  if (days > 3.5) return {std::max<int64_t>(std::llround(365.25 / days), 4), days > 20 ? 3 : 2};
  const std::vector<WeeklyCalendar>& calendars = survey.step.calendars;
  const int64_t week = calendars.empty() || calendars[0].empty()
                           ? std::llround(std::min(7 / days, 1e9))
                           : std::ssize(calendars[0]);
  if (week <= kLongestSeason / 2) return {week, std::max<int64_t>(56 / week, 1)};
  return {week / 7 <= kLongestSeason ? week / 7 : 512, 1};
}

class ForecastDraft : public Draft {
 public:
  explicit ForecastDraft(const DraftRequest& request)
      : Draft(request, {}), horizon_(options_.horizon()) {
    Require(target().type == CellType::kNumber,
            "{}: a forecast needs numbers, but the target \"{}\" has {}", files_.Name(),
            target().name,
            target().filled == 0 ? "no values"
                                 : fmt::format("{:.60}", JsonString(target().first_word)));
    used_.insert(target().name);
    for (const std::string& name : options_.known()) known_.push_back(&Use(name));
    ChooseTime();
    for (const std::string& name : options_.drop()) Use(name);
    ChooseSeries();
    survey_ = SurveySeries(files_, target().name, time_type_);
    ChoosePast();
  }

  std::string Text() {
    Summarize();
    const std::string text = comments_ + "model {\n" + Layers() + "}\n";
    return text + Settings();
  }

 private:
  int64_t WindowsOfSeries() const { return survey_.length - past_ - horizon_ + 1; }
  int64_t Windows() const { return survey_.rows / survey_.length * WindowsOfSeries(); }

  // Finds a column by the name that the user typed. No column has two uses.
  const ColumnProfile& Use(const std::string& name) {
    const ColumnProfile& column =
        table_.columns[AtPlace(files_.Name(), [&] { return table_.Find(name); })];
    Require(used_.insert(column.name).second,
            "{}: column \"{}\" is named for more than one of --target, --time, --series, --known "
            "and --drop",
            files_.Name(), column.name);
    return column;
  }

  void ChooseTime() {
    std::string name = options_.time();
    if (name.empty())
      name = reading().has_time_column() ? reading().time_column() : FindTimeColumn(files_, table_);
    if (!name.empty()) {
      const ColumnProfile& column = Use(name);
      name = column.name;
      if (column.type == CellType::kDate) time_type_ = column.type;
    }
    reading().set_time_column(name);
  }

  void ChooseSeries() {
    if (!options_.series().empty()) {
      series_ = ToVector(options_.series());
    } else if (reading().has_series_column()) {
      series_.push_back(reading().series_column());
      series_.insert(series_.end(), reading().subseries_column().begin(),
                     reading().subseries_column().end());
    } else {
      std::vector<const ColumnProfile*> candidates;
      for (const ColumnProfile& column : table_.columns) {
        if (!used_.contains(column.name)) candidates.push_back(&column);
      }
      series_ = FindSeriesColumns(files_, target().name, candidates);
      for (const ColumnProfile* column : candidates) {
        if (series_.empty() && FoldCase(column->name) == "series") series_.push_back(column->name);
      }
    }
    reading().clear_subseries_column();
    for (std::string& name : series_) {
      name = Use(name).name;
      &name == series_.data() ? reading().set_series_column(name)
                              : reading().add_subseries_column(name);
    }
  }

  // The past leaves most of a short series to be cut into windows, but has a season if it can.
  void ChoosePast() {
    constexpr int64_t kLeastPast = 2;
    Require(survey_.length >= horizon_ + kLeastPast,
            "{}: a horizon of {} needs series of at least {} rows, but they have {}", files_.Name(),
            horizon_, horizon_ + kLeastPast, survey_.length);
    const auto [season, seasons] = ChooseSeason(survey_);
    const int64_t wanted = std::max(season * seasons, std::min<int64_t>(2 * horizon_, 1024));
    const auto fit_into = [wanted, one = season](int64_t room) {
      return std::clamp(std::max(room / 3, std::min(room / 2, one)), int64_t{kLeastPast}, wanted);
    };
    past_ = fit_into(survey_.length - 2 * horizon_);
    // The windows that lie across the split are lost.
    is_validated_ = 4 * WindowsOfSeries() / 5 - horizon_ >= 4;
    if (!is_validated_) past_ = fit_into(survey_.length - horizon_);
  }

  void Summarize() {
    const std::string& time = reading().time_column();
    Tell(fmt::format("forecast of {} for {} steps of {} from the last {}, in the order of {}{}",
                     JsonString(target().name), horizon_, ToString(survey_.step), past_,
                     time.empty() ? "the first column" : JsonString(time),
                     series_.empty()
                         ? ""
                         : fmt::format(", for {} series named by \"{}\"", survey_.series,
                                       fmt::join(series_, "\" and \""))));
    std::vector<std::string> unused;
    for (const ColumnProfile& column : table_.columns) {
      if (!used_.contains(column.name)) unused.push_back(JsonString(column.name));
    }
    if (!unused.empty()) {
      Tell(fmt::format("left out: {:.300}; --known takes columns whose future is known",
                       fmt::format("{}", fmt::join(unused, ", "))));
    }
    if (!is_validated_) {
      Tell(
          "warning: the series are too short to hold out some of their time, so the intervals are "
          "not calibrated, and the score is that of the training windows");
    }
  }

  // Appends a layer under a name that no other has, and returns that name in quotes.
  std::string AddLayer(std::string name, std::string_view type,
                       const std::vector<std::string>& inputs, const std::string& options) {
    name = NewName(std::move(name));
    std::string line = fmt::format("name: {} type: \"{}\"", Quoted(name), type);
    if (inputs.size() == 1) line += " input: " + inputs[0];
    if (inputs.size() > 1) line += fmt::format(" input: [{}]", fmt::join(inputs, ", "));
    layers_ +=
        line.size() + options.size() < 86
            ? fmt::format("  layer {{ {}{}{} }}\n", line, options.empty() ? "" : " ", options)
            : fmt::format("  layer {{\n    {}\n    {}\n  }}\n", line, options);
    return Quoted(name);
  }

  // Nothing for a column of numbers. One that has a single number beside blanks marks rows.
  std::string OneHotOption(const ColumnProfile& column) const {
    constexpr size_t kMostWords = 32;
    Require(column.type != CellType::kDate && !column.has_list,
            "{}: the known column \"{}\" should have numbers or words", files_.Name(), column.name);
    std::map<std::string, int64_t> counts;
    for (const std::string& cell : column.sample) ++counts[KeyOfWindowWord(cell)];
    if (column.type == CellType::kNumber && !(counts.size() == 2 && counts.contains(""))) return "";
    std::vector<std::string> words;
    words.reserve(counts.size());
    for (const auto& [word, count] : counts) words.push_back(word);
    std::ranges::stable_sort(words, std::greater(),
                             [&](const auto& word) { return counts.at(word); });
    words.resize(std::min(words.size(), kMostWords));
    for (std::string& word : words) word = Quoted(word);
    return fmt::format(" one_hot: [{}]", fmt::join(words, ", "));
  }

  // Adds to `values` what the known columns do at each step. `side` is "past" or "future".
  std::string AddKnownEffects(const std::string& values, const std::string& side, int64_t steps,
                              int levels) {
    if (known_.empty()) return values;
    layers_ +=
        '\n' + Comment("  ", side == "past" ? "What the known columns did is taken out of the past."
                                            : "What they will do is added to each step to come.");
    std::vector<std::string> windows;
    windows.reserve(known_.size());
    for (const ColumnProfile* column : known_) {
      windows.push_back(
          AddLayer(column->name + '_' + side, "data", {},
                   fmt::format("data {{ window {{ column: {} {}: {}{} }} }}", Quoted(column->name),
                               side, steps, OneHotOption(*column))));
    }
    std::string last =
        windows.size() == 1 ? windows[0] : AddLayer("known_" + side, "concat", windows, "");
    last = AddLayer(side + "_steps", "reshape", {last},
                    fmt::format("reshape {{ shape: [-1, 1, {}] }}", steps));
    last = AddLayer(side + "_features", "conv", {last},
                    "size: 16 activation: \"relu\" learning_rate_scale: 5 conv { kernel: 1 }");
    last = AddLayer(side + "_effect", "conv", {last},
                    fmt::format("size: {} learning_rate_scale: 5 conv {{ kernel: 1 }}", levels));
    last = AddLayer(side + "_change", "reshape", {last}, "reshape { shape: -1 }");
    return AddLayer(side == "past" ? "plain_past" : "quantiles", "add", {values, last}, "");
  }

  std::vector<std::string_view> DateParts() const {
    std::vector<std::string_view> parts;
    if (survey_.step.unit == SeriesStep::Unit::kNumber) return parts;
    const double days = survey_.days_in_step();
    if (days < 1 && survey_.days >= 3) parts.emplace_back("TIME_OF_DAY");
    if (days < 7 && survey_.days >= 21) parts.emplace_back("WEEKDAY");
    if (days < 360 && survey_.days >= 2 * 365) parts.emplace_back("DAY_OF_YEAR");
    return parts;
  }

  std::string Layers() {
    const std::string column = Quoted(target().name);
    layers_ = fmt::format(
        "  layer {{ name: {} type: \"data\" data {{ window {{ future: {} adaptive_intervals: true "
        "}} }} }}\n",
        column, horizon_);
    std::string past =
        AddLayer("past", "data", {},
                 fmt::format("data {{ window {{ column: {} past: {} }} }}", column, past_));
    past = AddKnownEffects(past, "past", past_, 1);
    layers_ +=
        '\n' +
        Comment("  ", "The network sees only the shape of the past, so it works at any level.");
    std::vector<std::string> inputs = {
        AddLayer("shape", "layer_norm", {past}, "layer_norm { epsilon: 1e-12 }")};
    if (const std::vector<std::string_view> parts = DateParts(); !parts.empty()) {
      const std::string calendar = AddLayer(
          "calendar", "data", {},
          fmt::format("data {{ binned {{ date: {} date_part: [{}] }} }}",
                      Quoted(SeriesKeyColumns(reading())[0].name), fmt::join(parts, ", ")));
      inputs.push_back(AddLayer("calendar_vectors", "column_embedding", {calendar}, "size: 8"));
    }
    const std::string size = fmt::format("size: {}", 3 * horizon_);
    const std::string linear = AddLayer("linear", "fc", {inputs[0]}, size);
    const std::string change = AddLayer("change", "ensemble_mlp", inputs,
                                        size + " ensemble_mlp { hidden: [128, 128] dropout: 0.3 }");
    const std::string sum = AddLayer("sum", "add", {linear, change}, "");
    std::string output = AddLayer(known_.empty() ? "quantiles" : "plain_future", "denormalize",
                                  {sum, past}, "denormalize { epsilon: 1e-12 }");
    output = AddKnownEffects(output, "future", horizon_, 3);
    AddLayer("loss", "quantile_loss", {output, column},
             "quantile_loss { levels: [0.1, 0.5, 0.9] }");
    return layers_ + "  output: " + output + '\n';
  }

  // Few windows need many epochs for enough steps, and many need larger batches and fewer epochs.
  std::string Settings() {
    const int64_t windows = std::max<int64_t>(Windows(), 1);
    const int64_t batch_size = windows < 30'000 ? 32 : (windows < 300'000 ? 128 : 512);
    const int64_t steps = DivideRoundingUp(windows, batch_size);
    const int64_t passes = std::max(std::clamp<int64_t>(6'000'000 / windows, 4, 80),
                                    std::min<int64_t>(2000 / steps, 500));
    std::string text =
        TrainDataBlock() +
        fmt::format(
            "optimizer {{ type: \"adamw\" learning_rate: 0.003 weight_decay: 0.1 }}\n"
            "weight_average {{}}\nbatch_size: {}\nnum_passes: {}\n",
            batch_size, is_validated_ ? passes : std::min<int64_t>(passes, 150));
    if (!is_validated_) return text;
    return text + fmt::format("validation_share: {}\nearly_stopping {{ patience: {} }}\n",
                              windows < 2000 ? 0.2 : 0.1,
                              windows > 100'000 ? 3 : std::clamp<int64_t>(300 / steps, 10, 100));
  }

  int64_t horizon_;
  std::set<std::string> used_;  // Columns.
  CellType time_type_ = CellType::kTime;
  std::vector<std::string> series_;
  std::vector<const ColumnProfile*> known_;
  SeriesSurvey survey_;
  int64_t past_ = 0;
  bool is_validated_ = false;
  std::string layers_;
};

}  // namespace

std::string DraftForecastConfig(const DraftRequest& request) {
  const schema::Drafting& options = request.options;
  Require(options.horizon() > 0,
          "--time, --series and --known are for a forecast, which needs a --horizon above 0");
  Require((!options.has_task() || options.task() == schema::Drafting::REGRESSION) &&
              options.group().empty() && options.trust().empty(),
          "a forecast is of numbers, and is validated on its latest time, so --horizon does not go "
          "with --task=classification, --group or --trust");
  return ForecastDraft(request).Text();
}

}  // namespace paddle_lite
