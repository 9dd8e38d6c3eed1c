#include "paddle_lite/api/report.h"
#include <map>
#include "paddle_lite/training/test_model.h"

namespace paddle_lite {
namespace {

schema::TestRequest TestRequestFor(const std::string& data, int batch_size,
                                   const std::string& exclude) {
  schema::TestRequest request;
  request.mutable_test_data()->set_files(data);
  request.set_batch_size(batch_size);
  request.mutable_exclude()->set_files(exclude);
  return request;
}

}  // namespace

Evaluation Model::Test(const std::string& data, int batch_size, const std::string& exclude) const {
  return TestModel(shared_state(), TestRequestFor(data, batch_size, exclude));
}

TestReport MakeTestReport(const Model& model, const std::string& data, int batch_size,
                          const std::string& exclude) {
  const Report report =
      ReportOnTest(model.shared_state(), TestRequestFor(data, batch_size, exclude));
  TestReport typed{report.evaluation()};
  // A part that the report lacks is null, which a loop takes for an empty list.
  OrderedJson json = report.json_with_details();
  for (const auto& member : json["baseline"].items()) {
    if (member.value().is_number())
      typed.baseline_metrics.emplace_back(member.key(), member.value());
  }
  typed.baseline = json["baseline"].is_null() ? "" : json["baseline"]["guess"];
  if (json.contains("r2")) typed.r2 = json["r2"].get<double>();
  if (json.contains("calibration_error"))
    typed.calibration_error = json["calibration_error"].get<double>();
  typed.calibrated_class = json.value("_calibrated_class", "");
  typed.importance_metric = json.value("_importance_metric", "");
  typed.points = json.value("_points", typed.points);

  std::map<int, OrderedJson> classes;
  for (OrderedJson& row : json["classes"]) classes[row["_id"]] = row;
  for (auto& [id, row] : classes)
    typed.classes.push_back(
        {row["name"], row["samples"], row["precision"], row["recall"], row["f1"]});
  for (OrderedJson& row : json["confusions"])
    typed.confusions.push_back({row["actual"], row["predicted"], row["samples"]});
  for (OrderedJson& row : json["calibration"])
    typed.calibration.push_back({row["samples"], row["predicted"], row["actual"]});
  for (OrderedJson& row : json["importance"])
    typed.importance.emplace_back(row["column"], row["rise"]);
  for (OrderedJson& row : json["worst_rows"])
    typed.worst_rows.push_back(
        {row["place"], row["actual"], row["predicted"], row["error"], row["_inputs"]});
  return typed;
}

}  // namespace paddle_lite
