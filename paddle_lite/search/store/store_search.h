#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "paddle_lite/data/rows/row_reader.h"
#include "paddle_lite/search/store/document_store.h"

namespace paddle_lite {

// The best hits, the best first. It is one transaction. The keywords come from `text`, and `vector`
// may be empty if the mode needs none. `notice` may be null.
std::vector<Hit> SearchStore(DocumentStore& store, std::string_view text,
                             std::span<const float> vector, const StoreSearchOptions& options,
                             const Notice& notice = {});

}  // namespace paddle_lite
