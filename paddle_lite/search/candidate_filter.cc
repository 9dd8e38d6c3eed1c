#include "paddle_lite/search/candidate_filter.h"
#include "paddle_lite/batching/batch_source.h"

namespace paddle_lite {

void CandidateFilter::ExcludeNames(std::span<const std::string> names) {
  Require(names.empty() || !index_.names.empty(),
          "candidates are left out by name, but these have no names");
  named_rows_.clear();
  for (const std::string& name : names) index_.name_lookup().AppendRows(name, named_rows_);
  SortAndDeduplicate(named_rows_);
}

void CandidateFilter::ExcludeItemsOfUsers(const DataFiles& files) {
  Require(!index_.names.empty(),
          "leaving items out needs the candidates' names, but the index has none");
  of_users_.emplace(index_.model->graph, index_.towers, files, index_.name_lookup());
}

std::span<const int32_t> CandidateFilter::RowsFor(const Batch& inputs, int64_t sample,
                                                  const std::string& user) {
  const std::span<const int32_t> of_user = of_users_.value().Of(user);
  if (!of_user.empty() && named_rows_.empty()) return of_user;
  rows_ = named_rows_;
  rows_.insert(rows_.end(), of_user.begin(), of_user.end());
  const Node* input = FindHistory(index_.model->graph);
  if (of_user.empty() && input != nullptr && !inputs.columns[input->column].offsets.empty()) {
    const Column& history = inputs.columns[input->column];
    for (int32_t step = history.offsets[sample]; step < history.offsets[sample + 1]; ++step)
      index_.name_lookup().AppendRows(input->encoder->NameOf(history.ids[step]), rows_);
  }
  SortAndDeduplicate(rows_);
  return rows_;
}

}  // namespace paddle_lite
