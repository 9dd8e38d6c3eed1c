#pragma once

#include <deque>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/search/towers.h"

namespace paddle_lite {

// Finds the rows of candidates by any spelling of their names. It views the names.
class NameLookup {
 public:
  // The names are those of what `tower` embeds.
  NameLookup(const Graph& graph, int tower, std::span<const std::string> names);

  void AppendRows(std::string_view name, std::vector<int32_t>& rows) const;

 private:
  NameRules rules_;
  std::deque<std::string> keys_;  // Those that differ from their names.
  std::unordered_multimap<std::string_view, int32_t> rows_;
};

// The candidates that each user already has, from files with a user and an item in each row.
class Exclusions {
 public:
  Exclusions(const Graph& graph, Towers towers, const DataFiles& files,
             const NameLookup& candidates);

  static ColumnRef UserColumn(const Graph& graph, Towers towers) {
    return NamingInput(graph, towers.query).encoder->columns()[0];
  }

  // Rows of the candidates, in ascending order.
  std::span<const int32_t> Of(const std::string& user);
  // Call it after the last query.
  void WarnIfNoUserWasFound() const;

 private:
  NameRules user_rules_;
  std::unordered_map<std::string, std::vector<int32_t>> rows_;  // By the user's key.
  DataFiles files_;
  bool has_found_user_ = false;
};

void SortAndDeduplicate(std::vector<int32_t>& rows);

}  // namespace paddle_lite
