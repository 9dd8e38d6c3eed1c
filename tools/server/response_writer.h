#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/paddle_lite.h"
#include "tools/server/http.h"

namespace paddle_lite::server {

struct ResponseStyle {
  bool streams = false;
  std::string echo;  // The members of JSON in which a response repeats its request.
};

// Sends one generated answer as OpenAI's Responses API does: as one object with a list of items, or
// as a stream of events in which each item opens, grows and closes.
class ResponseWriter {
 public:
  ResponseWriter(const ResponseStyle& style, const std::string& model, const Generator& generator,
                 std::shared_ptr<Reply> reply);

  // Estimates of the memory until the answer has been sent: for each generated token, and besides.
  int64_t BytesOfToken() const;
  int64_t OtherBytes() const;

  // For a stream: Start comes once, and then the pieces.
  void Start();
  void AddText(std::string_view piece);
  void AddPart(const AnswerPart& part);
  void Finish(const std::vector<Generation>& results);

 private:
  enum class Kind : uint8_t { kReasoning, kMessage, kCall };

  struct Item {
    Kind kind;
    std::string id;
    std::string call = {};  // A call's id and name, as members of JSON.
    std::string text = {};
  };

  static std::string PartOf(const Item& item);
  static std::string JsonOf(const Item& item, std::string_view status);
  std::string JsonOfResponse(std::string_view status, std::string_view usage) const;

  void SendEvent(std::string_view type, std::string_view members, bool is_last = false);
  // An event about the text of the last item.
  void SendTextEvent(std::string_view stage, std::string_view name, std::string_view text);
  void SendPartEvent(std::string_view stage);
  void SendItemEvent(std::string_view stage, std::string_view item);

  void Open(Kind kind, std::string call = {});
  void Append(Kind kind, std::string_view piece);
  void CloseLast(std::string_view status);

  bool streams_;
  const Generator& generator_;
  std::shared_ptr<Reply> reply_;
  std::string id_;
  std::string opening_;  // The members of the response that never change.
  std::vector<Item> items_;
  std::string output_;  // The JSON of the items that are closed, with commas between them.
  int64_t sent_events_ = 0;
};

}  // namespace paddle_lite::server
