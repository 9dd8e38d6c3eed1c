#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/search/index_state.h"

namespace paddle_lite {

// Says which candidates of an index a query must not get.
class CandidateFilter {
 public:
  explicit CandidateFilter(const IndexState& index) : index_(index) {}

  // Leaves these out for every query, in place of earlier names. It reuses its memory.
  void ExcludeNames(std::span<const std::string> names);
  // Leaves out the items that each user has in these rows. A query that lists its items has no user
  // to look up, and loses those instead.
  void ExcludeItemsOfUsers(const DataFiles& files);

  bool by_user() const { return of_users_.has_value(); }
  // Both give rows of the index, in ascending order. The second is for a filter that goes by user.
  std::span<const int32_t> named_rows() const { return named_rows_; }
  std::span<const int32_t> RowsFor(const Batch& inputs, int64_t sample, const std::string& user);

  // Call it after the last query.
  void WarnIfNoUserWasFound() const {
    if (of_users_) of_users_->WarnIfNoUserWasFound();
  }

 private:
  const IndexState& index_;
  std::vector<int32_t> named_rows_;
  std::optional<Exclusions> of_users_;
  std::vector<int32_t> rows_;
};

}  // namespace paddle_lite
