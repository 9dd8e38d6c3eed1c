#include "tools/server/connection.h"

#include <algorithm>
#include <boost/asio/post.hpp>
#include <utility>

namespace paddle_lite::server {
namespace {

// Output of up to this size is joined to what waits before it, which saves a system call.
constexpr size_t kJoinedOutputBytes = 16 << 10;

double SecondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

template <typename Handler>
auto Connection::Guarded(Handler handler) {
  return [self = shared_from_this(), handler = std::move(handler)](auto... arguments) mutable {
    try {
      handler(arguments...);
    } catch (const std::exception&) {
      self->Close();
    }
  };
}

// Hands each call to the connection's thread.
class Connection::PostedReply : public Reply, public std::enable_shared_from_this<PostedReply> {
 public:
  explicit PostedReply(Connection& connection)
      : io_(connection.io_), connection_(connection.weak_from_this()) {}

  void Send(Response response) override {
    Post(
        [response = std::move(response)](Connection& to) mutable { to.Send(std::move(response)); });
  }
  void SendEvent(Event event) override {
    Post([event = std::move(event)](Connection& to) mutable { to.SendEvent(std::move(event)); });
  }
  void Refuse(const HttpError& error) override {
    Post([error](Connection& to) { to.Refuse(error); });
  }

 private:
  void Post(std::function<void(Connection&)> call) {
    boost::asio::post(io_, [self = shared_from_this(), call = std::move(call)] {
      const std::shared_ptr<Connection> connection = self->connection_.lock();
      if (connection && connection->reply_ == self)
        connection->Guarded([&] { call(*connection); })();
    });
  }

  boost::asio::io_context& io_;
  std::weak_ptr<Connection> connection_;
};

Connection::Connection(boost::asio::io_context& io, boost::asio::ip::tcp::socket socket,
                       Router& router, const Limits& limits, MemoryBudget& memory,
                       OnClosed on_closed)
    : io_(io),
      socket_(std::move(socket)),
      deadline_(io),
      router_(router),
      limits_(limits),
      memory_(memory),
      on_closed_(std::move(on_closed)) {}

void Connection::Start() {
  boost::system::error_code ignored;  // The next read fails too.
  std::ignore = socket_.set_option(boost::asio::ip::tcp::no_delay(true), ignored);
  Guarded([this] { AwaitRequest(); })();
}

void Connection::TurnAway(const HttpError& error) {
  started_ = Clock::now();
  Guarded([&] {
    Refuse(error);
    Read();
  })();
}

void Connection::CloseWhenIdle() {
  keeps_alive_ = false;
  boost::system::error_code ignored;
  if (phase_ == Phase::kHead && bytes_received_ == 0 && socket_.available(ignored) == 0) Close();
}

void Connection::Close() {
  if (phase_ == Phase::kClosed) return;
  const bool was_answering = is_answering();
  phase_ = Phase::kClosed;
  if (const std::shared_ptr<Reply> reply = std::exchange(reply_, nullptr)) {
    reply->Abandon();
    router_.Release(head_);
  }
  boost::system::error_code ignored;
  std::ignore = socket_.close(ignored);
  deadline_.cancel();
  const std::shared_ptr<Connection> self = shared_from_this();
  on_closed_(self);
  // This comes last, since it allocates.
  if (was_answering) router_.Record(head_, kClientLeft, SecondsSince(started_));
}

void Connection::AwaitRequest() {
  phase_ = Phase::kHead;
  parser_.emplace(limits_.body_bytes);
  head_ = {};
  started_ = Clock::now();
  bytes_received_ = std::ssize(input_);
  SetDeadline(limits_.client_seconds);
  Parse();
  has_input_ended_ ? OnInputEnded() : Read();
}

void Connection::Read() {
  // A client that sends further requests before it has its answer is made to wait.
  const bool is_far_ahead = !is_reading_request() && std::ssize(input_) > kMaxHeadBytes;
  if (is_reading_ || is_far_ahead || phase_ == Phase::kClosed) return;
  is_reading_ = true;
  const auto on_read = [this](auto error, size_t count) {
    is_reading_ = false;
    if (error) return OnInputEnded();
    if (phase_ != Phase::kDraining) input_.append(read_buffer_.data(), count);
    if (phase_ == Phase::kHead && bytes_received_ == 0) started_ = Clock::now();
    bytes_received_ += static_cast<int64_t>(count);
    if (is_reading_request()) Parse();
    Read();
  };
  socket_.async_read_some(boost::asio::buffer(read_buffer_), Guarded(on_read));
}

// TCP does not tell a client that has left from one that has only closed its sending side. So the
// latter gets an answer that is ready by now, but no work is done for it.
void Connection::OnInputEnded() {
  has_input_ended_ = true;
  boost::asio::post(io_, Guarded([this] {
                      if (phase_ != Phase::kFlushing) Close();
                    }));
}

void Connection::Parse() {
  try {
    if (phase_ == Phase::kHead && parser_->ParseHead(input_)) {
      phase_ = Phase::kBody;
      head_ = parser_->head();
      keeps_alive_ = keeps_alive_ && parser_->keeps_alive();
      router_.Screen(head_);
      if (parser_->expects_continue()) {
        Queue("HTTP/1.1 100 Continue\r\n\r\n");
        Flush();
      }
    }
    if (phase_ == Phase::kBody && ClaimBody() && parser_->ParseBody(input_)) Dispatch();
  } catch (const std::exception&) {
    Refuse(CaughtError());
  }
}

bool Connection::ClaimBody() {
  const std::optional<int64_t> known = parser_->body_bytes();
  if (known.value_or(bytes_received_) <= kSmallBodyBytes) return true;
  // A body in chunks claims the most that it could have, and is refused once it outgrows the pool.
  const int64_t most = memory_.bodies.largest_claim();
  const bool has_outgrown = !known && bytes_received_ > most;
  if (!body_memory_ || has_outgrown) {
    const int64_t bytes = has_outgrown ? bytes_received_ : std::min(limits_.body_bytes, most);
    body_memory_ = std::make_unique<MemoryClaim>(memory_.bodies, known.value_or(bytes));
  }
  if (body_memory_->is_granted()) return true;
  phase_ = Phase::kAwaitingMemory;
  paused_ = Clock::now();
  SetDeadline(std::chrono::duration<double>(kMemoryPollInterval).count());
  return false;
}

void Connection::Dispatch() {
  phase_ = Phase::kAnswering;
  auto reply = std::make_shared<PostedReply>(*this);
  reply->memory.body = std::move(body_memory_);
  router_.Accept(head_, parser_->TakeBody(), reply);
  reply_ = std::move(reply);
}

std::string Connection::FormatHead(const Response& response, std::string_view framing) const {
  std::string text = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\n{}{}"
      "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n",
      static_cast<int>(response.status), ReasonPhrase(response.status), response.content_type,
      framing, keeps_alive_ ? "" : "Connection: close\r\n");
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, value);
  return text + "\r\n";
}

void Connection::Send(Response response) {
  Queue(FormatHead(response, fmt::format("Content-Length: {}\r\n", response.body.size())));
  if (head_.method != "HEAD") Queue(std::move(response.body));
  EndRequest(response.status);
  Flush();
}

void Connection::SendEvent(Event event) {
  const bool is_chunked = !parser_->is_http_1_0();  // Otherwise, closing ends the stream.
  if (std::exchange(phase_, Phase::kStreaming) == Phase::kAnswering) {
    // Without the header, nginx would hold the events back.
    Queue(
        FormatHead({.content_type = "text/event-stream", .headers = {{"X-Accel-Buffering", "no"}}},
                   is_chunked ? "Transfer-Encoding: chunked\r\n" : ""));
  }
  std::string before = event.name.empty() ? "data: " : "event: " + event.name + "\ndata: ";
  constexpr std::string_view kAfter = "\n\n";
  if (is_chunked) Queue(fmt::format("{:x}\r\n", before.size() + event.data.size() + kAfter.size()));
  Queue(std::move(before));
  Queue(std::move(event.data));
  Queue(std::string(kAfter));
  if (is_chunked) Queue(event.is_last ? "\r\n0\r\n\r\n" : "\r\n");
  if (event.is_last) EndRequest(kOk);
  Flush();
}

void Connection::Refuse(const HttpError& error) {
  // The rest of a request that was not read to its end would be taken for the next one.
  if (is_reading_request()) keeps_alive_ = false;
  Response response = router_.DescribeError(head_, error);
  if (phase_ != Phase::kStreaming) return Send(std::move(response));
  SendEvent({.data = std::move(response.body), .is_last = true});
}

void Connection::EndRequest(Status status) {
  phase_ = Phase::kFlushing;
  has_answered_ = true;
  answered_ = Clock::now();
  bytes_flushed_ = 0;
  parser_.reset();  // It may have a part of a body.
  body_memory_ = nullptr;
  flushing_ = std::exchange(reply_, nullptr);
  if (flushing_) {
    flushing_->Abandon();  // If it ended in an error, some of its work may still be running.
    router_.Release(head_);
    size_t unsent = 0;
    for (const std::string& bytes : output_) unsent += bytes.capacity();
    flushing_->memory.Settle(static_cast<int64_t>(unsent));
  }
  router_.Record(head_, status, SecondsSince(started_));
}

void Connection::Queue(std::string bytes) {
  const bool can_join = output_.size() > (is_writing_ ? 1U : 0U) &&
                        output_.back().size() + bytes.size() <= kJoinedOutputBytes;
  if (can_join) {
    output_.back() += bytes;
  } else {
    output_.push_back(std::move(bytes));
  }
}

void Connection::Flush() {
  if (is_writing_) return;
  if (output_.empty()) return OnFlushed();
  is_writing_ = true;
  if (!is_reading_request() && phase_ != Phase::kAwaitingMemory)
    SetDeadline(limits_.client_seconds);
  const auto on_written = [this](auto error, size_t count) {
    is_writing_ = false;
    written_ += count;
    bytes_flushed_ += static_cast<int64_t>(count);
    if (error || phase_ == Phase::kClosed || HoldsUpOthers()) return Close();
    if (written_ == output_.front().size()) {
      output_.pop_front();
      written_ = 0;
    }
    Flush();
  };
  socket_.async_write_some(boost::asio::buffer(output_.front()) + written_, Guarded(on_written));
}

bool Connection::HoldsUpOthers() const {
  return flushing_ && memory_.work.waiting_claims() > 0 &&
         SecondsSince(answered_) >
             limits_.client_seconds + static_cast<double>(bytes_flushed_) / kLeastBytesPerSecond;
}

void Connection::OnFlushed() {
  if (phase_ != Phase::kFlushing) return;
  flushing_ = nullptr;
  if (keeps_alive_) return AwaitRequest();
  if (has_input_ended_) return Close();
  phase_ = Phase::kDraining;
  input_.clear();
  boost::system::error_code ignored;
  std::ignore = socket_.shutdown(boost::asio::socket_base::shutdown_send, ignored);
  SetDeadline(std::min(limits_.client_seconds, kDrainSeconds));
  Read();
}

void Connection::SetDeadline(double seconds) {
  deadline_.expires_after(
      std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds)));
  deadline_.async_wait(Guarded([this](auto error) {
    // A wait that has already ended cannot be cancelled, so the deadline may have moved since.
    if (!error && deadline_.expiry() <= Clock::now()) OnDeadline();
  }));
}

void Connection::OnDeadline() {
  if (phase_ == Phase::kAwaitingMemory) {
    started_ += Clock::now() - paused_;  // The wait is not the client's fault.
    phase_ = Phase::kBody;
    SetDeadline(limits_.client_seconds);
    Parse();
    return Read();
  }
  // It is the client that waits for us, unless there was no memory for its answer.
  if (reply_ && !reply_->is_abandoned() && !is_writing_) return SetDeadline(limits_.client_seconds);
  if (!is_reading_request() || (bytes_received_ == 0 && has_answered_)) return Close();
  const double seconds_left = limits_.client_seconds +
                              static_cast<double>(bytes_received_) / kLeastBytesPerSecond -
                              SecondsSince(started_);
  if (seconds_left > 0) return SetDeadline(seconds_left);
  Refuse({kRequestTimeout,
          fmt::format("expected a whole request within {} seconds; see --client_timeout",
                      limits_.client_seconds)});
}

}  // namespace paddle_lite::server
