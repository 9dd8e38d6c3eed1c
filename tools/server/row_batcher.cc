#include "tools/server/row_batcher.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "base/check.h"
#include "tools/server/parameters.h"

namespace paddle_lite::server {
namespace {

// A batch that is not a full BatchLoad yet also ends at this size of its answers.
constexpr int64_t kBatchAnswerBytes = 4 << 20;

// Images and tables of numbers take many bytes, and are bounded by their values instead.
bool ReadsText(const RowRunner& runner) {
  return std::ranges::any_of(runner.columns(), &InputColumn::is_sequence) &&
         std::ranges::none_of(runner.columns(), &InputColumn::is_image);
}

}  // namespace

void RowBatcher::Add(RowJob rows, const Translation& translation, std::shared_ptr<Reply> reply) {
  std::set<const RowRunner*> runners = {rows.runner.get()};
  for (const Job& waiting : jobs_) runners.insert(waiting.runner.get());
  RequireOrRefuse(runners.size() <= kMaxRunners, kTooManyRequests,
                  "the waiting rows have the limit of {} different sets of options", kMaxRunners);
  Job job{std::move(rows), std::move(reply), translation.of_answer};
  if (translation.of_rows) translation.of_rows(job);
  if (ReadsText(*job.runner)) {
    int64_t bytes = 0;
    for (const std::string& text : job.rows) bytes += std::ssize(text);
    limits_.CheckTextBytes(bytes);
  }
  for (const std::string& text : std::exchange(job.rows, {})) {
    const size_t index = job.encoded.size();
    try {
      job.encoded.push_back(job.runner->Encode(text, job.truncate));
    } catch (const Error& error) {
      Fail("input {}: {}", index, error.what());
    }
    const EncodedRow& row = job.encoded.back();
    job.tokens += row.tokens;
    job.values += row.values;
    limits_.CheckTokenCount(job.tokens);
    RequireOrRefuse(
        job.values <= kMaxValuesOfRequest, kContentTooLarge,
        "a request's inputs and outputs may have at most {} numbers; input {} is past that",
        kMaxValuesOfRequest, index);
    RequireOrRefuse(!row.is_truncated || job.truncate != false, kContentTooLarge,
                    "input {} has more than the model's {} tokens", index, row.tokens);
  }
  if (!ClaimMemory(job)) return;
  metrics_.input_tokens += job.tokens;
  jobs_.push_back(std::move(job));
}

bool RowBatcher::ClaimMemory(Job& job) {
  constexpr int64_t kBytesOfRow = 256;
  constexpr int64_t kRoomForMembers = 512;
  int64_t answer = 0;
  int64_t activations = 0;  // A row that is longer than a batch runs almost alone.
  for (const EncodedRow& row : job.encoded) {
    answer += job.bytes_of_answer(row);
    activations = std::max(activations, row.activation_bytes);
  }
  const int64_t rows = job.values * int64_t{sizeof(float)} + std::ssize(job.encoded) * kBytesOfRow;
  if (!job.reply->memory.Claim(memory_, rows + activations + answer)) return false;
  // A string that grows by doubling would take up to three times its size for a moment.
  if (!job.finish) job.json.reserve(answer + kRoomForMembers);
  job.json += R"({"outputs":[)";
  return true;
}

// A batch is for one runner: that of the request that has waited longest.
void RowBatcher::ChooseBatch() {
  BatchLoad load;
  int64_t answer_bytes = 0;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (Job& job : jobs_) {
      if (load.is_full() || answer_bytes >= kBatchAnswerBytes) return;
      const size_t next = job.answered + job.chosen;
      if (job.runner != jobs_.front().runner || next == job.encoded.size() ||
          job.encoded[next].unread_tokens > BatchLoad::kTokens)
        continue;
      ++job.chosen;
      load.Add(job.encoded[next].tokens, job.encoded[next].values);
      answer_bytes += job.bytes_of_answer(job.encoded[next]);
      has_grown = true;
    }
  }
}

// A text with many windows takes several turns, so that it does not hold up the other requests.
bool RowBatcher::ReadAheadInLongRow() {
  Job& job = jobs_.front();
  EncodedRow& row = job.encoded[job.answered];
  if (row.unread_tokens <= BatchLoad::kTokens) return false;
  try {
    job.runner->ReadAhead(row, BatchLoad::kTokens);
    jobs_.splice(jobs_.end(), jobs_, jobs_.begin());
  } catch (const std::exception&) {
    job.reply->RefuseCaught();
    jobs_.pop_front();
  }
  return true;
}

void RowBatcher::Run(std::list<Job>::iterator first, std::list<Job>::iterator last) {
  const auto fail = [](Job& job) {
    job.reply->RefuseCaught();
    job.has_failed = true;
  };
  std::vector<EncodedRow> batch;
  try {
    for (auto job = first; job != last; ++job)
      std::copy_n(job->encoded.data() + job->answered, job->chosen, std::back_inserter(batch));
    if (batch.empty()) return;
    first->runner->PredictRows(batch);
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
      for (size_t i = 0; i < job->chosen; ++i) {
        if (job->answered + i > 0) job->json += ',';
        job->json += job->answer_row(static_cast<int64_t>(sample + i));
      }
      job->answered += job->chosen;
      if (job->answered == job->encoded.size()) Answer(*job);
    } catch (const std::exception&) {
      fail(*job);
    }
    sample += job->chosen;
  }
}

// The bodies have shapes that others have fixed, so what a client should know goes in headers.
void RowBatcher::Answer(Job& job) {
  Response response{job.finish ? job.finish() : std::move(job.json.append("]}"))};
  if (job.translate) job.translate(response.body, job.tokens);
  for (const auto& [header, flag] : {std::pair("X-Truncated-Rows", &EncodedRow::is_truncated),
                                     {"X-Rows-With-Unseen-Values", &EncodedRow::has_unseen}}) {
    if (const auto count = std::ranges::count(job.encoded, true, flag); count > 0)
      response.headers.emplace_back(header, std::to_string(count));
  }
  job.reply->Send(std::move(response));
}

void RowBatcher::RunBatch() {
  jobs_.remove_if([](const Job& job) { return job.reply->is_abandoned(); });
  if (jobs_.empty() || ReadAheadInLongRow()) return;
  ChooseBatch();
  Run(jobs_.begin(), jobs_.end());
  jobs_.remove_if(
      [](const Job& job) { return job.has_failed || job.answered == job.encoded.size(); });
  // Those that have had a turn go to the back. A list's sort is stable.
  jobs_.sort([](const Job& a, const Job& b) { return a.chosen == 0 && b.chosen > 0; });
  for (Job& job : jobs_) job.chosen = 0;
}

}  // namespace paddle_lite::server
