#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tools/trainer/hub/backoff.h"
#include "tools/trainer/hub/names.h"
#include "tools/trainer/hub/settings.h"

namespace paddle_lite::trainer::hub {

struct FileMetadata {
  std::string commit;
  std::string checksum;  // Git's SHA-1 or, for a large file, the SHA-256.
  std::optional<int64_t> bytes;
};

// The HTTP requests for one model's files. They share a connection.
class Client {
 public:
  // Receives the next bytes of a file, and their position in the file.
  using Sink = std::function<void(int64_t position, std::string_view bytes)>;

  Client(ModelId model, Settings settings);

  // How long to keep trying one request. With 0, each is sent once.
  double patience_seconds() const { return patience_seconds_; }
  void set_patience_seconds(double seconds) { patience_seconds_ = seconds; }

  // Empty if the answer is 404. The commit and the checksum are checked to be hexadecimal.
  std::optional<FileMetadata> Head(const std::string& revision, const std::string& file);
  // Whether the latest 404 is the hub's own word that the file does not exist. A proxy or a mirror
  // may also answer 404 for a file that it has failed to get.
  bool HubConfirmedAbsence() const { return Header("X-Error-Code") == "EntryNotFound"; }

  // Asks for the file from `offset` on. A server that ignores ranges sends it from position 0.
  // It makes one attempt, since the caller knows where to resume.
  void Get(const std::string& revision, const std::string& file, int64_t offset, const Sink& sink);

 private:
  std::optional<FileMetadata> HeadOnce(const std::string& revision, const std::string& file);
  std::string UrlOf(const std::string& revision, const std::string& file) const;
  // One request, which follows no redirect. It is a HEAD request if `sink` is null.
  void Send(const std::string& url, int64_t offset, const Sink* sink);
  static size_t Receive(char* data, size_t size, size_t count, void* client);
  [[noreturn]] void FailWithStatus(const std::string& file) const;

  // These describe the latest reply.
  int Status() const;
  std::string Header(const char* name) const;
  std::string RedirectUrl() const;
  double SecondsToWait() const;

  ModelId model_;
  Settings settings_;
  std::unique_ptr<void, void (*)(void*)> curl_;
  double patience_seconds_ = 0;

  // These belong to the request in progress.
  const Sink* sink_ = nullptr;
  int64_t offset_ = 0;
  int64_t received_ = 0;
  std::exception_ptr sink_error_;
};

}  // namespace paddle_lite::trainer::hub
