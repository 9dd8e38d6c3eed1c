#include <algorithm>
#include <sstream>

#include "paddle_lite/api/answer_notices.h"
#include "paddle_lite/api/process.h"
#include "paddle_lite/api/request.h"
#include "paddle_lite/tasks/command.h"

namespace paddle_lite {
namespace {

// The rows are JSON already, and parsing them again would take many times their memory.
std::string WithOutputs(const OrderedJson& members, std::string lines) {
  if (lines.empty()) return DumpJson(members);
  lines.pop_back();
  std::ranges::replace(lines, '\n', ',');
  return fmt::format(R"({{"outputs":[{}]{}{})", lines, members.empty() ? "" : ",",
                     DumpJson(members).substr(1));
}

}  // namespace

struct Session::State {
  Host host;
  SharedModel model = {};
  KeptObjects kept = {};
};

Session::Session(Host host) : state_("Session", std::make_unique<State>(State{std::move(host)})) {
  if (!state_->host.on_notice) state_->host.on_notice = AnswerNotices::Add;
}

Session::Session(const Model& model, Host host) : Session(std::move(host)) {
  state_->model = model.shared_state();
}

Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Answer Session::Run(const Request& request) {
  AnswerNotices notices;
  std::ostringstream rows;
  Host host = state_->host;
  if (host.rows == nullptr) host.rows = &rows;
  RequestContext context(request.message(), host, state_->model, state_->kept);
  context.CheckRequest(request.command());
  for (const std::string& plugin : GroupOf<schema::Compute>(request.message()).plugin())
    LoadPlugin(plugin);

  CommandResult result = CommandRegistry::Get().Find(request.command()).run(context);
  if (result.model != nullptr) {
    state_->model = result.model;
    state_->kept = {};
  }
  if (!notices.list().empty()) result.json["notices"] = notices.list();
  return {WithOutputs(result.json, std::move(rows).str()), std::move(result.text)};
}

std::optional<RowJob> Session::Start(const Request& request) {
  RequestContext context(request.message(), state_->host, state_->model, state_->kept);
  context.CheckRequest(request.command());
  return CommandRegistry::Get().Find(request.command()).start(context);
}

std::optional<Model> Session::model() const {
  return state_->model == nullptr ? std::nullopt : std::optional(Model(state_->model));
}

}  // namespace paddle_lite
