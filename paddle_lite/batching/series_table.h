#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "paddle_lite/data/encoders/field_parser.h"

namespace paddle_lite {

// When a row of a series happened, and where it was written. There may be millions, so it is small.
struct RowStamp {
  static constexpr int16_t kNoOffset = INT16_MIN;

  double time;  // As in RowTime::value.
  uint32_t line;
  int16_t offset_minutes;
  uint16_t file : 15;
  uint16_t has_values : 1;  // Whether it has the values that make it a part of the past.

  double local_seconds() const {
    return time + (offset_minutes == kNoOffset ? 0 : 60.0 * offset_minutes);
  }
  DateTime date() const;
};

// The rows of one or many time series, column by column. Each column of the files is kept once,
// however many layers read it.
class SeriesTable {
 public:
  struct Series {
    std::string key;
    std::vector<std::string> names;  // In the commonest spelling, one for each column of names.
    int32_t begin = 0;               // Its rows.
    int32_t end = 0;
  };

  SeriesTable(const std::vector<ColumnRef>& wanted, const DataConfig& options);

  // The columns that AddRow needs, starting with SeriesKeyColumns.
  const std::vector<ColumnRef>& columns_to_read() const { return read_; }
  // Rows may come in any order.
  void AddRow(const Fields& row, const RowReader& reader);
  // After the last row: orders the rows by series and by time, and leaves out exact copies.
  void Sort(const Notice& notice);
  // Leaves out all but these rows, which lie series by series.
  void Keep(const std::vector<int32_t>& kept);

  // The names of the files.
  std::string Name() const;
  int32_t rows() const { return static_cast<int32_t>(stamps_.size()); }
  bool has_dates() const { return has_dates_; }
  bool has_times_of_day() const { return has_times_of_day_; }
  const std::vector<Series>& series() const { return series_; }
  size_t SeriesOf(int32_t row) const;
  const RowStamp& stamp(int32_t row) const { return stamps_[row]; }
  std::span<const RowStamp> StampsOf(const Series& series) const {
    return std::span(stamps_).subspan(series.begin, series.end - series.begin);
  }
  // "file:line"
  std::string PlaceOf(int32_t row) const;

  // These take the index of a wanted column. A missing number is NaN.
  size_t SlotOf(size_t column) const { return slots_[column]; }
  const std::vector<double>& NumbersOf(size_t column) const {
    return stores_[slots_[column]].numbers;
  }
  void ReadText(size_t column, int32_t row, std::string& text) const;

 private:
  static constexpr size_t kNoSlot = SIZE_MAX;

  struct TextRange {
    uint32_t begin;
    uint32_t size;
  };

  // One column of `read_`. It has numbers or texts, or neither if the stamps or series have it.
  struct Store {
    std::vector<double> numbers;
    std::vector<TextRange> texts;
    bool is_needed_in_past = false;
  };

  struct Spelling {
    int32_t series;
    int64_t rows = 0;
    std::vector<std::string> names;
  };

  size_t FindSlot(const ColumnRef& column);
  void AdjustTimeColumn(const ColumnRef& wanted, bool is_the_time);
  int32_t FindSeries(std::span<const std::string> names);
  void AddText(const std::string& text, Store& store);
  std::string_view TextAt(const Store& store, int32_t row) const;
  std::string TimeOf(int32_t row) const;
  bool AreCopies(int32_t first, int32_t second) const;
  void ChooseSpellings();

  std::vector<ColumnRef> read_;
  size_t key_count_;
  NameRules name_rules_ = NameRules::kFoldCase;
  std::vector<size_t> slots_;  // Each wanted column's index in `read_`.
  std::vector<bool> are_verbatim_;
  std::vector<Store> stores_;
  std::string characters_;  // Of all texts.
  std::vector<RowStamp> stamps_;
  std::vector<std::string> files_;
  char place_mark_ = ':';
  bool has_dates_ = false;
  bool has_times_of_day_ = false;
  std::vector<Series> series_;

  // Only until Sort.
  std::vector<int32_t> series_of_rows_;
  std::unordered_map<std::string, int32_t> series_by_key_;
  std::unordered_map<std::string, Spelling> spellings_;  // By the names, each with its length.
};

}  // namespace paddle_lite
