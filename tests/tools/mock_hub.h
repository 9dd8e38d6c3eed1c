#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace paddle_lite {

struct MockRequest {
  std::string method;
  std::string path;
  std::string authorization;
  size_t range_start = 0;
};

struct MockReply {
  int status = 200;  // 0 closes the connection without a reply.
  std::map<std::string, std::string> headers;
  std::string body;
  size_t cut_after = std::string::npos;  // The connection closes after this much of the body.
};

// An HTTP server on a free loopback port. It answers one request on each connection.
class MockServer {
 public:
  using Handler = std::function<MockReply(const MockRequest&)>;

  explicit MockServer(Handler handler);
  ~MockServer();

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
  // The requests since the last call.
  std::vector<MockRequest> TakeRequests();

 private:
  void Answer(int connection);

  Handler handler_;
  int listener_;
  int port_ = 0;
  std::mutex mutex_;
  std::vector<MockRequest> requests_;
  std::thread thread_;
};

// What the hub gives as a file's ETag: the SHA-256 of weights, and Git's SHA-1 of any other file.
std::string HubChecksum(const std::string& name, const std::string& content);

}  // namespace paddle_lite
