#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/tasks/command.h"
#include "paddle_lite/tasks/task.h"
#include "paddle_lite/training/test_model.h"

namespace paddle_lite {
namespace {

Report ReportOnRequest(const schema::TestRequest& request, const RequestContext& context) {
  for (const Task* task : AllTasks()) {
    if (std::optional<Report> report = task->TestInOwnWay(request, context))
      return *std::move(report);
  }
  const SharedModel tested = context.GetModel();
  return ReportOnTest(tested, request,
                      request.baseline().empty()
                          ? nullptr
                          : context.LoadOtherModel(request.baseline(), "baseline"));
}

CommandResult RunTest(const schema::TestRequest& request, RequestContext& context) {
  const std::filesystem::path page = request.report();
  Require(page.empty() || page.extension() == ".html" || page.extension() == ".htm",
          "{}: expected a --report that ends in .html", request.report());
  const Report report = ReportOnRequest(request, context);
  const std::string& files = request.test_data().files();
  const std::string model = context.names_model() ? request.source().model() : "The model";
  if (!page.empty())
    WriteAtomically(page, report.Page(files.empty() ? model : model + " on " + files));
  return {report.Json(), report.Text()};
}

REGISTER_COMMAND(test, RunTest);

}  // namespace
}  // namespace paddle_lite
