#include "tools/server/served_model.h"

#include <algorithm>
#include <exception>
#include <map>
#include <random>
#include <utility>

namespace paddle_lite::server {
namespace {

bool TakesRows(const ServedCommand& command) {
  return std::ranges::count(command.info.options, "input", &OptionInfo::name) > 0;
}

}  // namespace

ServedModel::ServedModel(const ServerOptions& options, MemoryBudget& memory, Metrics& metrics)
    : options_(options.model),
      limits_(options.limits),
      memory_(memory),
      session_(Load()),
      model_(*session_.model()),
      rows_(options.limits, memory, metrics),
      texts_(model_, options, memory, metrics) {
  CheckFlags();
}

Session ServedModel::Load() {
  Host host = options_.host;
  host.pins_files = true;
  host.on_tokens = [this](int64_t count) { limits_.CheckTokenCount(tokens_ += count); };
  // Until the answer is put together, it has up to three times its size.
  host.on_row_bytes = [this](int64_t bytes) {
    memory_.work.RequireRoomFor(answer_bytes_ += 3 * bytes);
  };
  Request load = options_.load;
  if (options_.draws_seed) {
    std::random_device device;
    load.Set("seed", std::to_string(std::uniform_int_distribution<uint64_t>()(device)));
  }
  Session session(std::move(host));
  session.Run(load);
  return session;
}

// A fault in a flag shows now, and the files that flags name are read now, so no request ever makes
// the server open one. A flag of several commands needs only one that the model can do.
void ServedModel::CheckFlags() {
  std::map<std::string, std::exception_ptr> faults;  // By flag.
  for (const auto& [name, command] : options_.commands) {
    try {
      if (!TakesRows(command)) continue;
      if (!command.flags.empty()) Prepare(command);
      for (const std::string& flag : command.flags) faults[flag] = nullptr;
    } catch (const Error&) {
      for (const std::string& flag : command.flags)
        faults.try_emplace(flag, std::current_exception());
    }
  }
  for (const auto& [flag, fault] : faults) {
    if (fault) std::rethrow_exception(fault);
  }
}

std::optional<RowJob> ServedModel::Prepare(const ServedCommand& command) {
  if (!TakesRows(command)) return std::nullopt;
  return session_.Start(Request(command.defaults).Set("input", R"([""])"));
}

void ServedModel::Answer(const ClientRequest& request, const Translation& translation,
                         const std::shared_ptr<Reply>& reply) {
  if (request.has_many_rows()) limits_.CheckTextBytes(request.bytes());
  const Request built = request.Build();
  if (std::optional<RowJob> job = session_.Start(built)) {
    request.CheckRowCounts();
    return rows_.Add(*std::move(job), translation, reply);
  }
  // Such a request holds up all others, so it may have only as much as a text that is tokenized.
  limits_.CheckTextBytes(request.bytes());
  tokens_ = answer_bytes_ = 0;
  std::string json = session_.Run(built).json;
  if (translation.of_answer) translation.of_answer(json, tokens_);
  json.shrink_to_fit();
  if (reply->memory.Claim(memory_, std::ssize(json))) reply->Send({std::move(json)});
}

}  // namespace paddle_lite::server
