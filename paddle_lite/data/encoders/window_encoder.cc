#include "paddle_lite/data/encoders/window_encoder.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "layers/option_error.h"
#include "paddle_lite/data/encoders/field_parser.h"
#include "paddle_lite/data/encoders/learned_tensors.h"
#include "paddle_lite/data/name_key.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

constexpr int kMaxWindowSteps = 100'000;
constexpr int kMaxOneHotWords = 100;
constexpr size_t kDoublesInSeriesScale = 3;
constexpr int64_t kDoublesInWindowOrigin = 3;

// The layers that the outputs and the losses' estimates are computed from, in ascending order.
std::vector<std::string> LayersThatPredictionReads(const ModelConfig& model) {
  std::map<std::string_view, const LayerConfig*> unvisited;
  std::vector<std::string> read(model.output().begin(), model.output().end());
  for (const LayerConfig& layer : model.layer()) {
    if (ComparesWithTarget(layer)) {
      read.push_back(layer.input(0));
    } else {
      unvisited.emplace(layer.name(), &layer);
    }
  }
  for (size_t i = 0; i < read.size(); ++i) {
    if (const auto found = unvisited.extract(read[i]))
      read.insert(read.end(), found.mapped()->input().begin(), found.mapped()->input().end());
  }
  std::ranges::sort(read);
  return read;
}

// Calls body(item) for each item of a host's list.
template <typename Body>
void ForEachListedStep(std::string_view field, const Body& body) {
  if (const auto items = ParseListLiteral(field)) {
    for (const std::string& item : *items) body(item);
    return;
  }
  thread_local std::string item;
  const bool is_marked = field.starts_with(kListMark);
  for (size_t at = is_marked ? 1 : 0; at <= field.size();) {
    const size_t end = std::min(field.find(is_marked ? kListMark : ' ', at), field.size());
    item = field.substr(at, end - at);
    at = end + 1;
    if (is_marked || !item.empty()) body(item);
  }
}

void AppendDoubleAsWords(double value, std::vector<int32_t>& words) {
  for (const int32_t half : std::bit_cast<std::array<int32_t, 2>>(value)) words.push_back(half);
}

bool HasNegativeStep(const Fields& fields, std::span<const double> listed) {
  if (!fields.steps.empty()) return fields.steps[0].has_negative;
  return std::ranges::any_of(listed, [](double value) { return value < 0; });
}

std::optional<bool> TruthOfWindowWord(std::string_view key) {
  if (key == "true" || key == "yes" || key == "Y" || key == "y" || key == "1") return true;
  if (key == "false" || key == "no" || key == "N" || key == "n" || key == "0") return false;
  return std::nullopt;
}

}  // namespace

WindowEncoder::WindowEncoder(const TrainerConfig& config, const LayerConfig& layer,
                             const Encoders& earlier)
    : is_future_(layer.data().window().has_future()),
      steps_(is_future_ ? layer.data().window().future() : layer.data().window().past()),
      is_adaptive_(layer.data().window().adaptive_intervals()) {
  const WindowConfig& block = layer.data().window();
  RequireOption(block.has_past() != block.has_future(), "data.window",
                "expected either `past` or `future`, with a number of steps");
  CheckedOption(is_future_ ? "data.window.future" : "data.window.past", steps_,
                steps_ > 0 && steps_ <= kMaxWindowSteps,
                fmt::format("from 1 to {}", kMaxWindowSteps));
  RequireOption(block.one_hot_size() <= kMaxOneHotWords, "data.window.one_hot",
                "expected at most {} words, got {}", kMaxOneHotWords, block.one_hot_size());
  AddColumn({.name = block.has_column() ? block.column() : layer.name(),
             .series = {.past = block.past(), .future = block.future()},
             .type = block.one_hot().empty() ? CellType::kNumber : CellType::kText});
  learned_->names.set_rules(window().name_rules);
  for (const std::string& word : block.one_hot())
    first_column().series.words.push_back(KeyOfWindowWord(word));
  if (is_future_) {
    const std::vector<std::string> read_layers = LayersThatPredictionReads(config.model());
    first_column().series.is_known_ahead = std::ranges::binary_search(read_layers, layer.name());
    RequireOption(!is_target() || block.one_hot().empty(), "data.window.one_hot",
                  "a target has numbers; one_hot is for the network's inputs");
    JoinPast(read_layers, earlier);
  }
  RequireOption(!is_adaptive_ || is_target(), "data.window.adaptive_intervals",
                "only a target has intervals");
  first_column().series.trained_step = &learned_->step;
  if (!is_scaled_by_series()) return;
  for (const ColumnRef& key : SeriesKeyColumns(config.train_data())) {
    if (key.is_verbatim)
      AddColumn({.name = key.name, .is_optional = true, .series = {.names_series = true}});
  }
}

void WindowEncoder::JoinPast(const std::vector<std::string>& read_layers, const Encoders& earlier) {
  const WindowEncoder* longest = nullptr;
  for (const auto& [name, encoder] : earlier) {
    const WindowEncoder* past = encoder->traits().series;
    if (past == nullptr || past->is_future_ || past->columns()[0].name != columns()[0].name ||
        past->window().words != window().words || !std::ranges::binary_search(read_layers, name))
      continue;
    if (window().is_known_ahead) {
      // A host gives one list for both layers.
      encoder->mutable_columns()[0].series.future = steps_;
      encoder->mutable_columns()[0].series.is_known_ahead = true;
    }
    if (longest != nullptr && longest->steps_ >= past->steps_) continue;
    longest = past;
    past_layer_ = name;
  }
  if (longest == nullptr) return;
  learned_ = longest->learned_;
  if (window().is_known_ahead) {
    first_column().series.past = longest->steps_;
  } else {
    AddColumn({.name = columns()[0].name,
               .is_optional = true,
               .series = {.past = longest->steps_, .input = past_layer_},
               .type = CellType::kNumber});
  }
}

void WindowEncoder::SetKeepCase(bool keep_case) {
  if (!past_layer_.empty()) return;
  first_column().series.name_rules = keep_case ? NameRules::kKeepCase : NameRules::kFoldCase;
  learned_->names.set_rules(window().name_rules);
}

void WindowEncoder::Learn(const Fields& fields, bool held_out) {
  if (held_out || !past_layer_.empty()) return;
  const std::span<const double> own = OwnPart(ReadSteps(fields, 0));
  learned_->scales.Learn(is_scaled_by_series() ? SeriesKeyOf(fields) : "", own,
                         HasNegativeStep(fields, own));
  if (fields.series_step != nullptr && learned_->step.unit == SeriesStep::Unit::kUnknown)
    learned_->step = *fields.series_step;
}

void WindowEncoder::FinishLearning() {
  if (!past_layer_.empty()) return;
  Require(learned_->scales.FinishLearning(), "{} has no window to learn from",
          columns()[0].Describe());
  learned_->saved_step = {static_cast<double>(learned_->step.unit), learned_->step.size};
  std::vector<double>& saved = learned_->saved_calendars;
  for (const WeeklyCalendar& calendar : learned_->step.calendars) {
    saved.push_back(static_cast<double>(calendar.size()));
    saved.insert(saved.end(), calendar.begin(), calendar.end());
  }
}

void WindowEncoder::Save(const std::string& prefix, NamedTensors& tensors) const {
  SaveDoubles(prefix + "step", learned_->saved_step, tensors);
  if (!widening_.empty()) {
    SaveDoubles(prefix + "widening", widening_, tensors);
    SaveDoubles(prefix + "held_out_from", held_out_from_, tensors);
  }
  if (!past_layer_.empty() && !scales().is_pooled()) return;
  scales().Save(prefix, tensors);
  learned_->names.SaveRules(prefix, tensors);
  if (!learned_->saved_calendars.empty())
    SaveDoubles(prefix + "calendars", learned_->saved_calendars, tensors);
}

void WindowEncoder::Load(const std::string& prefix, const Safetensors& file) {
  if (const auto found = file.tensors.find(prefix + "widening"); found != file.tensors.end()) {
    widening_.resize(found->second.size());
    LoadDoubles(file, found->first, widening_);
    LoadDoubles(file, prefix + "held_out_from", held_out_from_);
  }
  if (!past_layer_.empty()) return;
  learned_->scales.Load(prefix, file);
  learned_->names.LoadRules(prefix, file, /*is_hashed=*/false);
  first_column().series.name_rules = name_rules();
  LoadDoubles(file, prefix + "step", learned_->saved_step);
  const auto [unit, size] = learned_->saved_step;
  Require(unit >= 0 && unit <= static_cast<double>(SeriesStep::Unit::kMonth),
          "tensor \"{}step\" has the unknown unit {}", prefix, unit);
  learned_->step = {static_cast<SeriesStep::Unit>(unit), size};
  if (learned_->step.unit == SeriesStep::Unit::kBusinessDay)
    learned_->step = {SeriesStep::Unit::kSecond, kSecondsInDay, {WeeklyCalendar{0, 1, 2, 3, 4}}};
  if (file.tensors.contains(prefix + "calendars")) LoadCalendars(prefix + "calendars", file);
}

void WindowEncoder::LoadCalendars(const std::string& name, const Safetensors& file) {
  SeriesStep& step = learned_->step;
  std::vector<double>& saved = learned_->saved_calendars;
  saved.resize(file.tensors.at(name).size());
  LoadDoubles(file, name, saved);
  const auto require = [&](bool is_right) {
    Require(is_right, "tensor \"{}\" should list ascending steps of a week", name);
  };
  require(step.unit == SeriesStep::Unit::kSecond && step.size >= 1 &&
          std::fmod(kSecondsInDay, step.size) == 0);
  for (std::span<const double> rest = saved; !rest.empty();) {
    require(rest[0] >= 0 && rest[0] < static_cast<double>(rest.size()));
    WeeklyCalendar& calendar = step.calendars.emplace_back();
    for (const double open : rest.subspan(1, static_cast<size_t>(rest[0]))) {
      require(open >= (calendar.empty() ? 0 : calendar.back() + 1) &&
              open < 7 * kSecondsInDay / step.size);
      calendar.push_back(static_cast<int32_t>(open));
    }
    rest = rest.subspan(1 + calendar.size());
  }
}

// A list that is longer than the window is cut to its end. A missing value repeats the one before
// it, or at the start the first that is known. The result is valid until the thread's next call for
// that column.
std::span<const double> WindowEncoder::ReadSteps(const Fields& fields, size_t column) const {
  thread_local std::array<std::vector<double>, 2> lists;
  std::vector<double>& values = lists.at(column);
  const ColumnRef& source = columns()[column];
  const bool is_of_target = column == 0 && is_target();
  values.clear();
  if (!fields.steps.empty()) {
    values = fields.steps[column].values;
    if (is_of_target) return values;
  } else {
    ForEachListedStep(fields.values[column], [&](const std::string& item) {
      const std::optional<double> value = source.series.words.empty()
                                              ? ParseNumber(item, source)
                                              : IndexOfWindowWord(source.series, item);
      if (!value && is_of_target) Fail("{}: a value of the future is missing", source.Describe());
      values.push_back(value.value_or(values.empty() ? NAN : values.back()));
    });
  }
  const int steps = source.series.steps();
  if (std::ssize(values) < steps || (is_of_target && std::ssize(values) > steps)) {
    Fail(
        "{}: expected a list of {} values{}, got {}; to have windows cut, give one row for each "
        "step",
        source.Describe(), steps,
        source.series.is_known_ahead
            ? fmt::format(", the last {} of them for the steps to come", source.series.future)
            : "",
        values.size());
  }
  const auto known = std::ranges::find_if(values, [](double value) { return !std::isnan(value); });
  if (known == values.end()) Fail("{}: every value of the past is missing", source.Describe());
  std::fill(values.begin(), known, *known);
  return std::span(values).last(steps);
}

std::span<const double> WindowEncoder::OwnPart(std::span<const double> all) const {
  return is_future_ ? all.last(steps_) : all.first(steps_);
}

// The result is valid until the thread's next call.
std::string_view WindowEncoder::SeriesKeyOf(const Fields& fields) const {
  if (!fields.steps.empty()) return fields.series_key;
  thread_local std::string key;
  key.clear();
  for (size_t i = 1; i < columns().size(); ++i) {
    if (columns()[i].series.names_series)
      AppendToSeriesKey(name_rules(), fields.values[i], !columns()[i - 1].series.names_series, key);
  }
  return key;
}

SeriesScale WindowEncoder::ScaleOf(const Fields& fields, std::span<const double> own) const {
  if (!is_scaled_by_series() || scales().is_pooled()) return scales().Default();
  std::span<const double> past = own;
  if (is_future_) {
    const bool has_past = !fields.steps.empty() || !fields.values[1].empty();
    past = has_past ? ReadSteps(fields, 1) : std::span<const double>();
  }
  return scales().For(SeriesKeyOf(fields), past, HasNegativeStep(fields, past));
}

// The floats are followed by doubles: a past's scale, or a target's own values and its origin.
void WindowEncoder::Encode(const Fields& fields, EncodingTally& /*tally*/,
                           std::vector<int32_t>& words) const {
  const std::span<const double> own = OwnPart(ReadSteps(fields, 0));
  if (!window().words.empty()) {
    for (size_t word = 0; word < window().words.size(); ++word) {
      for (const double value : own)
        words.push_back(std::bit_cast<int32_t>(value == static_cast<double>(word) ? 1.0F : 0.0F));
    }
    return;
  }
  const SeriesScale scale = ScaleOf(fields, own);
  for (const double value : own) {
    const auto input = std::isnan(value) ? 0 : static_cast<float>(scale.Standardize(value));
    if (!std::isfinite(input)) {
      Fail("{}: {} is so far from the training data that standardizing it overflows a float",
           columns()[0].Describe(), value);
    }
    words.push_back(std::bit_cast<int32_t>(input));
  }
  if (is_target()) {
    for (const double value : own) AppendDoubleAsWords(value, words);
    for (const double part : {fields.origin.series, fields.origin.position, fields.origin.time})
      AppendDoubleAsWords(part, words);
  } else if (is_scaled_by_series()) {
    for (const double part : {scale.mean, scale.deviation, scale.floor})
      AppendDoubleAsWords(part, words);
  }
}

void WindowEncoder::Unpack(std::span<const int32_t> words, Column& column) const {
  UnpackFloats(words.first(width()), column);
  for (size_t at = width(); at < words.size(); at += 2)
    column.doubles.push_back(std::bit_cast<double>(std::array{words[at], words[at + 1]}));
}

// Tensors as data are standardized already, and come without scales.
SeriesScale WindowEncoder::ScaleIn(const Column& past, int64_t sample) const {
  if (past.doubles.empty()) return scales().Default();
  const double* parts = &past.doubles[sample * kDoublesInSeriesScale];
  return {parts[0], parts[1], parts[2]};
}

double WindowEncoder::ActualIn(const Column& target, int64_t sample, int64_t step) const {
  return target.doubles[sample * (steps_ + kDoublesInWindowOrigin) + step];
}

WindowOrigin WindowEncoder::OriginIn(const Column& target, int64_t sample) const {
  if (target.doubles.empty()) return {};
  const double* parts = &target.doubles[sample * (steps_ + kDoublesInWindowOrigin) + steps_];
  return {parts[0], parts[1], parts[2]};
}

std::vector<ColumnRef> SeriesKeyColumns(const DataConfig& options) {
  const bool is_time_first = options.time_column().empty();
  std::vector<ColumnRef> keys = {
      {.name = is_time_first ? "time" : options.time_column(),
       .position = is_time_first ? 1 : 0,
       .type = CellType::kTime,
       .needs_value = true},
      {.name = options.has_series_column() ? options.series_column() : "series",
       .is_optional = !options.has_series_column(),
       .is_verbatim = true}};
  for (const std::string& name : options.subseries_column()) {
    if (std::ranges::count(keys, name, &ColumnRef::name) == 0)
      keys.push_back({.name = name, .is_verbatim = true});
  }
  return keys;
}

void AppendToSeriesKey(NameRules rules, std::string_view name, bool is_first, std::string& key) {
  if (!is_first) key += kListMark;
  key += KeyUnder(rules, name);
  if (key.find_first_not_of(kListMark) == std::string::npos) key.clear();
}

std::string KeyOfWindowWord(const std::string& text) {
  return IsMissingValue(text) ? "" : NameKey(text);
}

double IndexOfWindowWord(const SeriesWindow& window, const std::string& text) {
  const std::vector<std::string>& words = window.words;
  const std::string key = KeyOfWindowWord(text);
  auto found = std::ranges::find(words, key);
  if (found != words.end()) return static_cast<double>(found - words.begin());
  if (key.empty()) return NAN;
  const auto is_flag = [](const std::string& word) {
    return word.empty() || TruthOfWindowWord(word).has_value();
  };
  if (!std::ranges::all_of(words, is_flag)) return -1;
  // A column of flags may be saved as True and False one day, and as 1 and 0 the next.
  const std::optional<bool> truth = TruthOfWindowWord(key);
  Require(truth.has_value(), "expected a flag, as in training ({}), got {:.60}",
          fmt::join(words, ", "), JsonString(text));
  found = std::ranges::find(words, truth, TruthOfWindowWord);
  if (found == words.end() && !*truth) found = std::ranges::find(words, "");
  return found == words.end() ? -1 : static_cast<double>(found - words.begin());
}

}  // namespace paddle_lite
