// What the commands share that take a store.
#pragma once

#include <memory>
#include <string>

#include "paddle_lite/search/store/store_driver.h"
#include "paddle_lite/tasks/command.h"
#include "proto/requests/search.pb.h"

namespace paddle_lite {

bool NamesStore(const std::string& path, const RequestContext& context);

// A session keeps it open. With `options`, it is created if there is none.
std::shared_ptr<StoreDriver> OpenStore(const std::string& path, const RequestContext& context,
                                       const IndexOptions* options = nullptr);

StoreSearchOptions OptionsOf(const schema::StoreSearch& request, int k);

// What a reranker reads of a hit.
std::string TextWithHeadings(const Hit& hit);

// Runs a request of `index` that writes to a store.
CommandResult ChangeStore(const schema::IndexRequest& request, const RequestContext& context);

}  // namespace paddle_lite
