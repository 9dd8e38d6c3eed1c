#include "tools/server/row_batcher.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/check.h"
#include "tools/server/parameters.h"

namespace paddle_lite::server {
namespace {

// A batch is full at any of these. Matrix products are at their full speed by then, and a larger
// batch would only delay the next.
constexpr int64_t kBatchTokens = 1024;
constexpr int64_t kBatchValues = 1 << 20;
constexpr int64_t kBatchAnswerBytes = 4 << 20;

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
    RequireMemoryToParse(text);
    try {
      job.rows.push_back(job.request.predictor->Encode(text, job.request.truncate));
    } catch (const Error& error) {
      Fail("input {}: {}", index, error.what());
    }
    const EncodedRow& row = job.rows.back();
    job.tokens += row.tokens;
    job.values += row.values;
    CheckTokenCount(limits_, job.tokens);
    std::string excess;
    if (row.is_truncated && job.request.truncate == false)
      excess = fmt::format("input {} has more than the model's {} tokens", index, row.tokens);
    if (job.values > kMaxValuesOfRequest) {
      excess = fmt::format(
          "a request's inputs and outputs may have at most {} numbers; input {} "
          "is past that",
          kMaxValuesOfRequest, index);
    }
    if (!excess.empty()) throw HttpError(kContentTooLarge, excess);
  }
  if (!ClaimMemory(job)) return;
  metrics_.input_tokens += job.tokens;
  jobs_.push_back(std::move(job));
}

bool RowBatcher::ClaimMemory(const Job& job) {
  constexpr int64_t kBytesOfRow = 256;
  int64_t answer = 0;
  int64_t activations = 0;  // A row that is longer than a batch runs almost alone.
  for (const EncodedRow& row : job.rows) {
    answer += job.request.bytes_of_answer(row);
    activations = std::max(activations, row.activation_bytes);
  }
  const int64_t rows = job.values * int64_t{sizeof(float)} + std::ssize(job.rows) * kBytesOfRow;
  if (!job.request.reply->memory.Claim(memory_, rows + activations + answer)) return false;
  if (job.request.on_start) job.request.on_start(answer);
  return true;
}

// A batch is for one predictor: that of the request that has waited longest.
void RowBatcher::ChooseBatch() {
  int64_t tokens = 0;
  int64_t values = 0;
  int64_t answer_bytes = 0;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (Job& job : jobs_) {
      if (tokens >= kBatchTokens || values >= kBatchValues || answer_bytes >= kBatchAnswerBytes)
        return;
      const size_t next = job.answered + job.chosen;
      if (job.request.predictor != jobs_.front().request.predictor || next == job.rows.size() ||
          job.rows[next].unread_tokens > kBatchTokens)
        continue;
      ++job.chosen;
      tokens += std::max<int64_t>(1, job.rows[next].tokens);
      values += job.rows[next].values;
      answer_bytes += job.request.bytes_of_answer(job.rows[next]);
      has_grown = true;
    }
  }
}

// A text with many windows takes several turns, so that it does not hold up the other requests.
bool RowBatcher::ReadAheadInLongRow() {
  Job& job = jobs_.front();
  EncodedRow& row = job.rows[job.answered];
  if (row.unread_tokens <= kBatchTokens) return false;
  try {
    job.request.predictor->ReadAhead(row, kBatchTokens);
    jobs_.splice(jobs_.end(), jobs_, jobs_.begin());
  } catch (const std::exception&) {
    job.request.reply->RefuseCaught();
    jobs_.pop_front();
  }
  return true;
}

void RowBatcher::Run(std::list<Job>::iterator first, std::list<Job>::iterator last) {
  const auto fail = [](Job& job) {
    job.request.reply->RefuseCaught();
    job.has_failed = true;
  };
  std::vector<EncodedRow> batch;
  try {
    for (auto job = first; job != last; ++job)
      std::copy_n(job->rows.data() + job->answered, job->chosen, std::back_inserter(batch));
    if (batch.empty()) return;
    first->request.predictor->PredictRows(batch);
  } catch (const std::exception&) {
    if (std::next(first) == last) return fail(*first);
    // One request's fault must not fail the others.
    for (auto job = first; job != last; ++job) Run(job, std::next(job));
    return;
  }
  ++metrics_.batches;
  metrics_.rows += std::ssize(batch);
  size_t sample = 0;
  for (auto job = first; job != last; ++job) {
    try {
      for (size_t i = 0; i < job->chosen; ++i)
        job->request.on_row(static_cast<int64_t>(sample + i));
      job->answered += job->chosen;
      if (job->answered == job->rows.size()) Answer(*job);
    } catch (const std::exception&) {
      fail(*job);
    }
    sample += job->chosen;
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
  if (jobs_.empty() || ReadAheadInLongRow()) return;
  ChooseBatch();
  Run(jobs_.begin(), jobs_.end());
  jobs_.remove_if([](const Job& job) { return job.has_failed || job.answered == job.rows.size(); });
  // Those that have had a turn go to the back. A list's sort is stable.
  jobs_.sort([](const Job& a, const Job& b) { return a.chosen == 0 && b.chosen > 0; });
  for (Job& job : jobs_) job.chosen = 0;
}

}  // namespace paddle_lite::server
