// Queries with the ids of their relevant documents, which test a store's search or train a model.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "paddle_lite/search/store/document_store.h"
#include "paddle_lite/tasks/report/report.h"
#include "paddle_lite/tasks/request_context.h"
#include "proto/requests/train.pb.h"

namespace paddle_lite {

struct JudgedQuery {
  std::string place;
  std::string text;
  std::map<std::string, double> relevant = {};  // Each id's grade, which is above 0.
};

// Leaves out the queries that have no relevant document. Throws if the store has none of any.
std::vector<JudgedQuery> ReadJudgedQueries(const DataFiles& files, DocumentStore& store);

// Gives nothing if the request names no store.
std::optional<Report> TestStore(const schema::TestRequest& request, const RequestContext& context);

// Turns the request's queries into rows of a query, an answer and a hard negative from its store,
// and gives the config a third tower for those.
void MineHardNegatives(const RequestContext& context, schema::TrainRequest& request,
                       std::shared_ptr<const ConfigFile>& config);

}  // namespace paddle_lite
