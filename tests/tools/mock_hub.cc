#include "tests/tools/mock_hub.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <netinet/in.h>
#include <openssl/evp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <sstream>
#include <utility>

#include "base/check.h"

namespace paddle_lite {

MockServer::MockServer(Handler handler)
    : handler_(std::move(handler)), listener_(socket(AF_INET, SOCK_STREAM, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  Require(bind(listener_, generic, size) == 0 && listen(listener_, SOMAXCONN) == 0 &&
              getsockname(listener_, generic, &size) == 0,
          "cannot listen on the loopback interface");
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] {
    for (int connection = 0; (connection = accept(listener_, nullptr, nullptr)) >= 0;) {
      Answer(connection);
      close(connection);
    }
  });
}

MockServer::~MockServer() {
  shutdown(listener_, SHUT_RDWR);  // It makes accept fail.
  thread_.join();
  close(listener_);
}

std::vector<MockRequest> MockServer::TakeRequests() {
  const std::lock_guard lock(mutex_);
  return std::exchange(requests_, {});
}

void MockServer::Answer(int connection) {
  std::string head;
  for (char c = 0; !head.ends_with("\r\n\r\n"); head += c) {
    if (read(connection, &c, 1) != 1) return;
  }
  const auto after = [&](const std::string& prefix) {
    const size_t at = head.find(prefix);
    if (at == std::string::npos) return std::string();
    return head.substr(at + prefix.size(), head.find('\r', at) - at - prefix.size());
  };
  MockRequest request{.authorization = after("Authorization: ")};
  std::istringstream(head) >> request.method >> request.path;
  std::istringstream(after("Range: bytes=")) >> request.range_start;
  MockReply reply;
  {
    const std::lock_guard lock(mutex_);
    requests_.push_back(request);
    reply = handler_(request);
  }
  if (reply.status == 0) return;
  std::string text = fmt::format("HTTP/1.1 {} X\r\nConnection: close\r\nContent-Length: {}\r\n",
                                 reply.status, reply.body.size());
  for (const auto& [name, value] : reply.headers) text += fmt::format("{}: {}\r\n", name, value);
  text += "\r\n";
  if (request.method != "HEAD") text += reply.body.substr(0, reply.cut_after);
  send(connection, text.data(), text.size(), MSG_NOSIGNAL);
}

std::string HubChecksum(const std::string& name, const std::string& content) {
  const bool large = name.ends_with(".safetensors");
  const std::string hashed =
      large ? content : fmt::format("blob {}{}{}", content.size(), '\0', content);
  std::vector<unsigned char> digest(large ? 32 : 20);
  EVP_Digest(hashed.data(), hashed.size(), digest.data(), nullptr,
             large ? EVP_sha256() : EVP_sha1(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace paddle_lite
