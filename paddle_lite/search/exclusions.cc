#include "paddle_lite/search/exclusions.h"

#include <algorithm>

#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/data/encoders/history_encoder.h"

namespace paddle_lite {

NameLookup::NameLookup(const Graph& graph, int tower, std::span<const std::string> names)
    : rules_(NamingInput(graph, tower).encoder->name_rules()), rows_(names.size()) {
  for (int32_t row = 0; row < std::ssize(names); ++row) {
    const std::string_view key = KeyUnder(rules_, names[row]);
    rows_.emplace(key == names[row] ? names[row] : keys_.emplace_back(key), row);
  }
}

void NameLookup::AppendRows(std::string_view name, std::vector<int32_t>& rows) const {
  for (auto [next, end] = rows_.equal_range(KeyUnder(rules_, name)); next != end; ++next)
    rows.push_back(next->second);
}

void SortAndDeduplicate(std::vector<int32_t>& rows) {
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
}

Exclusions::Exclusions(const Graph& graph, Towers towers, const DataFiles& files,
                       const NameLookup& candidates)
    : user_rules_(NamingInput(graph, towers.query).encoder->name_rules()), files_(files) {
  const Node& items = NamingInput(graph, towers.candidate);
  ColumnRef user_column = UserColumn(graph, towers);
  user_column.alternative = {};
  const PlainColumns columns({user_column, ItemColumnOf(*items.encoder)});
  const bool is_hashed = items.config->data().category().has_buckets();
  bool has_any = false;
  for (RowFiles rows(files, {&columns}, files.notice); rows.Next();) {
    rows.ForEachEncoder([&](size_t /*index*/, const Fields& fields) {
      std::vector<int32_t>& excluded = rows_[std::string(KeyUnder(user_rules_, fields.values[0]))];
      candidates.AppendRows(fields.values[1], excluded);
      if (is_hashed) {  // A vocabulary of hashed items is named by their buckets.
        EncodingTally tally;
        std::vector<int32_t> ids;
        items.encoder->Encode({fields.values.last(1)}, tally, ids);
        for (const int32_t id : ids) candidates.AppendRows(items.encoder->NameOf(id), excluded);
      }
      has_any = has_any || !excluded.empty();
    });
  }
  for (auto& [user, excluded] : rows_) SortAndDeduplicate(excluded);
  if (!has_any)
    files.notice(files.Name() + ": none of its items is a candidate, so nothing is left out");
}

std::span<const int32_t> Exclusions::Of(const std::string& user) {
  const auto found = rows_.find(std::string(KeyUnder(user_rules_, user)));
  has_found_user_ = has_found_user_ || found != rows_.end();
  return found == rows_.end() ? std::span<const int32_t>() : found->second;
}

void Exclusions::WarnIfNoUserWasFound() const {
  if (!has_found_user_) files_.notice(files_.Name() + ": none of the queries' users is in it");
}

}  // namespace paddle_lite
