#include "tools/server/row_batcher.h"

#include <algorithm>
#include <utility>

#include "math/check.h"

namespace paddle_lite::server {
namespace {

// A batch is full at either of these. Matrix products are at their full speed by then, and a larger
// batch would only delay the next.
constexpr int64_t kBatchTokens = 1024;
constexpr int64_t kBatchValues = 1 << 20;

// Images and tables of numbers take many bytes, and are bounded by their values instead.
bool ReadsText(const Predictor& predictor) {
  return std::ranges::any_of(predictor.columns(), &InputColumn::is_sequence) &&
         std::ranges::none_of(predictor.columns(), &InputColumn::is_image);
}

}  // namespace

void RowBatcher::Add(RowRequest request) {
  if (ReadsText(*request.predictor)) {
    int64_t bytes = 0;
    for (const std::string& text : request.rows) bytes += std::ssize(text);
    CheckTextBytes(limits_, bytes);
  }
  Job job{std::move(request)};
  for (const std::string& text : std::exchange(job.request.rows, {})) {
    const size_t index = job.rows.size();
    try {
      job.rows.push_back(job.request.predictor->Encode(text));
    } catch (const Error& error) {
      Fail("input {}: {}", index, error.what());
    }
    const EncodedRow& row = job.rows.back();
    job.tokens += row.tokens;
    job.values += row.values;
    CheckTokenCount(limits_, job.tokens);
    std::string excess;
    if (row.is_truncated && !job.request.may_truncate)
      excess = fmt::format("input {} has more than the model's {} tokens", index, row.tokens);
    if (job.values > kMaxValuesOfRequest) {
      excess = fmt::format(
          "a request's inputs and outputs may have at most {} numbers; input {} "
          "is past that",
          kMaxValuesOfRequest, index);
    }
    if (!excess.empty()) throw HttpError(kContentTooLarge, excess);
  }
  metrics_.input_tokens += job.tokens;
  jobs_.push_back(std::move(job));
}

bool RowBatcher::has_room() const {
  int64_t values = 0;
  for (const Job& job : jobs_) values += job.values;
  return values < 4 * kMaxValuesOfRequest;
}

// A batch is for one predictor: that of the request that has waited longest.
std::vector<RowBatcher::Job*> RowBatcher::ChooseBatch() {
  std::vector<Job*> chosen;
  int64_t tokens = 0;
  int64_t values = 0;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (Job& job : jobs_) {
      if (tokens >= kBatchTokens || values >= kBatchValues) return chosen;
      const size_t next = job.answered + job.chosen;
      if (job.request.predictor != jobs_.front().request.predictor || next == job.rows.size())
        continue;
      if (job.chosen == 0) chosen.push_back(&job);
      ++job.chosen;
      tokens += std::max<int64_t>(1, job.rows[next].tokens);
      values += job.rows[next].values;
      has_grown = true;
    }
  }
  return chosen;
}

void RowBatcher::Run(const std::vector<Job*>& jobs) {
  std::vector<EncodedRow> batch;
  for (const Job* job : jobs)
    std::copy_n(job->rows.data() + job->answered, job->chosen, std::back_inserter(batch));
  const auto fail = [](Job& job) {
    job.request.reply->Refuse(CaughtError());
    job.has_failed = true;
  };
  try {
    jobs[0]->request.predictor->PredictRows(batch);
  } catch (const std::exception&) {
    if (jobs.size() == 1) return fail(*jobs[0]);
    for (Job* job : jobs) Run({job});  // One request's fault must not fail the others.
    return;
  }
  ++metrics_.batches;
  metrics_.rows += std::ssize(batch);
  size_t first = 0;
  for (Job* job : jobs) {
    try {
      for (size_t i = 0; i < job->chosen; ++i) job->request.on_row(static_cast<int64_t>(first + i));
      job->answered += job->chosen;
      if (job->answered == job->rows.size()) Answer(*job);
    } catch (const std::exception&) {
      fail(*job);
    }
    first += job->chosen;
  }
}

// The bodies have shapes that others have fixed, so what a client should know goes in headers.
void RowBatcher::Answer(const Job& job) {
  Response response{job.request.finish(job.tokens)};
  for (const auto& [header, flag] : {std::pair("X-Truncated-Rows", &EncodedRow::is_truncated),
                                     {"X-Rows-With-Unseen-Values", &EncodedRow::has_unseen}}) {
    if (const auto count = std::ranges::count(job.rows, true, flag); count > 0)
      response.headers.emplace_back(header, std::to_string(count));
  }
  job.request.reply->Send(std::move(response));
}

void RowBatcher::RunBatch() {
  jobs_.remove_if([](const Job& job) { return job.request.reply->is_abandoned(); });
  if (jobs_.empty()) return;
  Run(ChooseBatch());
  jobs_.remove_if([](const Job& job) { return job.has_failed || job.answered == job.rows.size(); });
  // Those that have had a turn go to the back. A list's sort is stable.
  jobs_.sort([](const Job& a, const Job& b) { return a.chosen == 0 && b.chosen > 0; });
  for (Job& job : jobs_) job.chosen = 0;
}

}  // namespace paddle_lite::server
