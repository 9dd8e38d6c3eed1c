#include "paddle_lite/batching/series_table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "paddle_lite/data/encoders/window_encoder.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

constexpr size_t kMaxSeriesFiles = 1 << 15;

bool HasTrainedStep(const ColumnRef& column) {
  const SeriesStep* step = column.series.trained_step;
  return step != nullptr && step->unit != SeriesStep::Unit::kUnknown;
}

template <typename Value>
void KeepRowsOfColumn(const std::vector<int32_t>& kept, std::vector<Value>& column) {
  if (column.empty()) return;
  std::vector<Value> gathered;
  gathered.reserve(kept.size());
  for (const int32_t row : kept) gathered.push_back(column[row]);
  column = std::move(gathered);
}

}  // namespace

DateTime RowStamp::date() const {
  const double days = std::floor(local_seconds() / kSecondsInDay);
  DateTime result{std::chrono::sys_days(std::chrono::days(static_cast<int64_t>(days))),
                  local_seconds() - days * kSecondsInDay};
  if (offset_minutes != kNoOffset) result.offset_minutes = offset_minutes;
  return result;
}

SeriesTable::SeriesTable(const std::vector<ColumnRef>& wanted, const DataConfig& options)
    : read_(SeriesKeyColumns(options)), key_count_(read_.size()) {
  for (const ColumnRef& column : wanted) {
    slots_.push_back(FindSlot(column));
    are_verbatim_.push_back(column.is_verbatim);
    AdjustTimeColumn(column, slots_.back() == 0);
    name_rules_ = std::min(name_rules_, column.series.name_rules);
    stores_.resize(read_.size());
    if (column.series.past > 0 && !column.series.is_known_ahead)
      stores_[slots_.back()].is_needed_in_past = true;
  }
  // A model keeps the rules that it was trained with.
  if (options.keep_case() && std::ranges::none_of(wanted, HasTrainedStep))
    name_rules_ = std::min(name_rules_, NameRules::kKeepCase);
}

// Times are read as in training, and as a layer that reads them needs them. So steps that are
// numbers stay so, even if they look like 20240316.
void SeriesTable::AdjustTimeColumn(const ColumnRef& wanted, bool is_the_time) {
  ColumnRef& time = read_[0];
  if (is_the_time && wanted.type != CellType::kText) time.type = wanted.type;
  if (!HasTrainedStep(wanted)) return;
  if (wanted.series.trained_step->unit == SeriesStep::Unit::kNumber) time.type = CellType::kNumber;
  if (wanted.trained.date_separator == 0) return;
  time.trained.date_separator = wanted.trained.date_separator;
  time.trained.date_order = wanted.trained.date_order;
}

size_t SeriesTable::FindSlot(const ColumnRef& column) {
  if (column.series.names_series) return kNoSlot;
  const bool is_window = column.series.steps() > 0;
  for (size_t slot = 0; slot < read_.size(); ++slot) {
    ColumnRef& other = read_[slot];
    const bool is_shared =
        is_window ? other.series.steps() > 0 && other.series.words == column.series.words
                  : slot == 0 || (slot < key_count_ && column.type == CellType::kText);
    if (!is_shared || FoldCase(other.name) != FoldCase(column.name)) continue;
    other.is_optional = other.is_optional && column.is_optional;
    return slot;
  }
  read_.push_back(column);
  return read_.size() - 1;
}

void SeriesTable::AddRow(const Fields& row, const RowReader& reader) {
  if (files_.empty() || files_.back() != reader.name()) files_.push_back(reader.name());
  place_mark_ = reader.place_mark();
  Require(stamps_.size() < INT32_MAX && reader.row_line() <= UINT32_MAX &&
              files_.size() <= kMaxSeriesFiles,
          "time series may have at most {} rows, in {} files", INT32_MAX, kMaxSeriesFiles);
  const RowTime time = ParseRowTime(row.values[0], read_[0]);
  if (stamps_.empty()) has_dates_ = time.date.has_value();
  if (has_dates_ != time.date.has_value())
    Fail("{}: expected either dates or numbers, got both", read_[0].Describe());
  RowStamp stamp{time.value, static_cast<uint32_t>(reader.row_line()), RowStamp::kNoOffset,
                 static_cast<uint16_t>(files_.size() - 1), 1};
  if (time.date) {
    has_times_of_day_ = has_times_of_day_ || time.date->has_time;
    stamp.offset_minutes =
        static_cast<int16_t>(time.date->offset_minutes.value_or(RowStamp::kNoOffset));
  } else if (std::ranges::count(slots_, size_t{0}) > 0) {
    AddText(row.values[0], stores_[0]);
  }
  for (size_t slot = key_count_; slot < read_.size(); ++slot) {
    const ColumnRef& column = read_[slot];
    if (column.series.steps() == 0) {
      AddText(row.values[slot], stores_[slot]);
      continue;
    }
    const double value = column.series.words.empty()
                             ? ParseNumber(row.values[slot], column).value_or(NAN)
                             : IndexOfWindowWord(column.series, row.values[slot]);
    stores_[slot].numbers.push_back(value);
    if (stores_[slot].is_needed_in_past && std::isnan(value)) stamp.has_values = 0;
  }
  stamps_.push_back(stamp);
  series_of_rows_.push_back(FindSeries(row.values.subspan(1, key_count_ - 1)));
}

// A spelling is looked up before its key is made, which takes longer.
int32_t SeriesTable::FindSeries(std::span<const std::string> names) {
  std::string spelled;
  for (const std::string& name : names) ((spelled += std::to_string(name.size())) += ':') += name;
  const auto [spelling, is_new] = spellings_.try_emplace(spelled);
  ++spelling->second.rows;
  if (!is_new) return spelling->second.series;
  spelling->second.names.assign(names.begin(), names.end());
  std::string key;
  for (const std::string& name : names)
    AppendToSeriesKey(name_rules_, WithoutJsonMark(name), &name == names.data(), key);
  const auto [found, is_new_series] =
      series_by_key_.try_emplace(key, static_cast<int32_t>(series_.size()));
  if (is_new_series) series_.push_back({std::move(key)});
  return spelling->second.series = found->second;
}

// In a tie, the spelling that sorts first is shown.
void SeriesTable::ChooseSpellings() {
  std::vector<std::pair<const std::string, Spelling>*> best(series_.size());
  for (auto& each : spellings_) {
    auto& other = best[each.second.series];
    if (other == nullptr ||
        std::tie(other->second.rows, each.first) < std::tie(each.second.rows, other->first))
      other = &each;
  }
  for (size_t i = 0; i < series_.size(); ++i) series_[i].names = std::move(best[i]->second.names);
  spellings_ = decltype(spellings_)();
  series_by_key_ = decltype(series_by_key_)();
}

void SeriesTable::AddText(const std::string& text, Store& store) {
  Require(characters_.size() + text.size() <= UINT32_MAX,
          "the text columns of time series may have at most 4 GiB");
  // A column such as a shop's region repeats from row to row.
  if (!store.texts.empty() && TextAt(store, rows() - 1) == text)
    return store.texts.push_back(store.texts.back());
  store.texts.push_back(
      {static_cast<uint32_t>(characters_.size()), static_cast<uint32_t>(text.size())});
  characters_ += text;
}

std::string_view SeriesTable::TextAt(const Store& store, int32_t row) const {
  return std::string_view(characters_).substr(store.texts[row].begin, store.texts[row].size);
}

// Columns that are only copied to the output do not count.
bool SeriesTable::AreCopies(int32_t first, int32_t second) const {
  for (size_t slot = key_count_; slot < read_.size(); ++slot) {
    const Store& store = stores_[slot];
    if (store.numbers.empty()) {
      if (!read_[slot].is_verbatim && TextAt(store, first) != TextAt(store, second)) return false;
    } else if (store.numbers[first] != store.numbers[second] &&
               !(std::isnan(store.numbers[first]) && std::isnan(store.numbers[second]))) {
      return false;
    }
  }
  return true;
}

void SeriesTable::Sort(const Notice& notice) {
  ChooseSpellings();
  // A counting sort by series keeps the rows of each in the files' order.
  for (const int32_t index : series_of_rows_) ++series_[index].end;
  for (int32_t start = 0; Series & each : series_) {
    each.begin = start;
    start += std::exchange(each.end, start);
  }
  std::vector<int32_t> order(stamps_.size());
  for (int32_t row = 0; row < rows(); ++row) order[series_[series_of_rows_[row]].end++] = row;

  const auto time_of = [this](int32_t row) { return stamps_[row].time; };
  bool were_sorted = true;
  size_t kept = 0;
  for (const Series& each : series_) {
    const std::span own = std::span(order).subspan(each.begin, each.end - each.begin);
    if (!std::ranges::is_sorted(own, {}, time_of)) {
      were_sorted = false;
      std::ranges::stable_sort(own, {}, time_of);
    }
    for (const size_t first = kept; const int32_t row : own) {
      if (kept == first || time_of(order[kept - 1]) != time_of(row)) {
        order[kept++] = row;
      } else if (!AreCopies(order[kept - 1], row)) {
        Fail(
            "{}: the time \"{}\" is also that of {}, which has other values. For several series, "
            "give --series or set {}; where the clocks go back, write times with their offset from "
            "UTC",
            PlaceOf(row), TimeOf(row), PlaceOf(order[kept - 1]),
            ReadingOption("series_column: \"NAME\""));
      }
    }
  }
  if (!were_sorted)
    notice(Name() + ": the rows are not in the order of their times, and are sorted");
  if (kept < order.size())
    notice(fmt::format("{}: copies of other rows are left out: {}", Name(), order.size() - kept));
  for (size_t slot = key_count_; slot < read_.size(); ++slot) {
    const std::vector<double>& words = stores_[slot].numbers;
    const auto first = std::ranges::find(words, -1.0);
    if (read_[slot].series.words.empty() || first == words.end()) continue;
    notice(fmt::format("{}: {} has words for which the model has no flag: {}, the first here",
                       PlaceOf(static_cast<int32_t>(first - words.begin())), read_[slot].Describe(),
                       std::ranges::count(words, -1.0)));
  }
  order.resize(kept);
  Keep(order);
  series_of_rows_ = std::vector<int32_t>();
}

void SeriesTable::Keep(const std::vector<int32_t>& kept) {
  std::vector<int32_t> counts(series_.size());
  for (const int32_t row : kept)
    ++counts[series_of_rows_.empty() ? SeriesOf(row) : static_cast<size_t>(series_of_rows_[row])];
  for (size_t i = 0; i < series_.size(); ++i) {
    series_[i].begin = i == 0 ? 0 : series_[i - 1].end;
    series_[i].end = series_[i].begin + counts[i];
  }
  KeepRowsOfColumn(kept, stamps_);
  for (Store& store : stores_) {
    KeepRowsOfColumn(kept, store.numbers);
    KeepRowsOfColumn(kept, store.texts);
  }
}

std::string SeriesTable::Name() const { return fmt::format("{}", fmt::join(files_, ",")); }

size_t SeriesTable::SeriesOf(int32_t row) const {
  return std::ranges::upper_bound(series_, row, {}, &Series::end) - series_.begin();
}

std::string SeriesTable::PlaceOf(int32_t row) const {
  return files_[stamps_[row].file] + place_mark_ + std::to_string(stamps_[row].line);
}

std::string SeriesTable::TimeOf(int32_t row) const {
  if (!has_dates_) return fmt::format("{:.15g}", stamps_[row].time);
  DateTime date = stamps_[row].date().Plus(0);  // This rounds it to milliseconds.
  date.has_time = has_times_of_day_;
  return ToString(date);
}

void SeriesTable::ReadText(size_t column, int32_t row, std::string& text) const {
  const size_t slot = slots_[column];
  if (slot == kNoSlot || read_[slot].series.steps() > 0) {
    text.clear();
  } else if (!stores_[slot].texts.empty()) {
    text = TextAt(stores_[slot], row);
  } else if (slot == 0) {
    text = TimeOf(row);
  } else {
    const std::string& name = series_[SeriesOf(row)].names[slot - 1];
    text = are_verbatim_[column] ? name : WithoutJsonMark(name);
  }
}

}  // namespace paddle_lite
