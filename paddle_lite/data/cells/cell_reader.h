// The one place where a cell becomes a number or a date.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/config/data_settings.h"
#include "paddle_lite/data/cells/column_survey.h"
#include "paddle_lite/data/rows/column_ref.h"

namespace paddle_lite {

// Rewrites the cells of number, date and time columns in their plain form: "$1,200" as 1200,
// "17/03/24" as 2024-03-17, and a stray as an empty cell. Encoders then need to know no notation.
//
// Most cells have one reading. For any other it asks, in this order: the options that were set for
// this data, the rest of the column, the other columns, and the training data. If none of them
// settles it, that is an error.
class CellReader {
 public:
  using RowVisitor = std::function<bool(std::span<const std::string>)>;
  // Shows a visitor all rows as they are written, from the first, until it returns false.
  using RowScan = std::function<void(const RowVisitor&)>;

  // `options` is null for a host's inputs, to which only a config's `missing` and `units` apply.
  explicit CellReader(std::span<const ColumnRef> columns, const ReadOptions* options = nullptr);

  // Whether the fields are separated by semicolons, tabs or bars, as where commas are decimal.
  void set_may_be_european(bool may_be) { may_be_european_ = may_be; }
  // Forgets what earlier rows showed.
  void Restart();
  // Takes a survey of each column's cells, so that Read needs to make none.
  void Adopt(std::span<const ColumnSurvey> surveys);

  // `scan` is called only for a cell that needs it. It is null for a stream, of which only the rows
  // so far are known. Returns false if a column that `needs_value` has a stray.
  bool Read(std::span<std::string> row, const RowScan& scan);

  // From now on, Read notes how each column is written.
  void StartLearning() { is_learning_ = true; }
  const Notation& learned(size_t column) const { return columns_[column].learned; }

  // A sentence for each column that has had strays since the last call.
  std::vector<std::string> TakeNotices();

 private:
  enum class Extent : uint8_t { kNothing, kTop, kAll };

  // What has been found out about one column of the present data.
  struct Findings {
    ColumnSurvey survey = {};
    bool is_dot_decimal = false;  // Once it is settled, so that plain numbers stay quick.
    int32_t currency = 0;
    int64_t strays = 0;
    std::string first_stray = {};
  };

  struct State {
    ColumnRef column;
    Notation learned = {};
    Findings found = {};
  };

  // What the columns that show a notation agree on.
  struct Consensus {
    DecimalMark mark = DecimalMark::kUnknown;
    std::optional<DataConfig::DateOrder> date_order = {};
    char date_separator = 0;
  };

  void Survey(Extent extent);
  void Observe(std::span<const std::string> row);
  const Consensus& TableConsensus();

  bool IsMissing(const std::string& cell) const;
  WrittenNumber NumberIn(const std::string& cell) const;
  WrittenDate DateIn(const std::string& cell, CellType type) const;
  bool IsPlainNumber(const State& state, std::string_view cell) const;

  // These return false if the cell is not of their type.
  bool ReadCell(State& state, std::string& cell);
  bool ReadNumber(State& state, std::string& cell);
  bool ReadDate(State& state, std::string& cell);
  void ReadStray(State& state, std::string& cell);

  MarkRole RoleOfDot(State& state, const std::string& cell);
  MarkRole RoleOfComma(State& state, const std::string& cell);
  MarkRole RoleByEvidence(const State& state, const std::string& cell, DecimalMark mark);
  double InTrainedUnits(State& state, const WrittenNumber& number, double value,
                        const std::string& cell);
  DataConfig::DateOrder OrderOf(State& state, const WrittenDate& date, const std::string& cell);

  [[noreturn]] void FailOnMark(const State& state, const std::string& cell, bool is_dot) const;
  std::string AdviceOnStray(const State& state, const std::string& cell) const;

  std::vector<State> columns_;
  bool has_values_ = false;  // Whether any column is not text.
  bool is_from_file_;
  ReadOptions options_;
  bool may_be_european_ = false;
  bool is_learning_ = false;
  Extent surveyed_ = Extent::kNothing;
  std::optional<Consensus> consensus_;
  const RowScan* scan_ = nullptr;  // During Read.
};

}  // namespace paddle_lite
