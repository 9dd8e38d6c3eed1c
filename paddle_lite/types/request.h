// What requests are made of, and what they may ask of the program that runs them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "paddle_lite/types/inputs.h"
#include "paddle_lite/types/training.h"

namespace paddle_lite {

// An option of a request or of a layer, or a member of an answer.
struct OptionInfo {
  std::string name;  // Such as "top_p" or "lookup.pool".
  std::string type;
  std::string default_value;
  std::string help;
  std::string range = {};  // In words, such as "0 to 1". It is empty if there is none.
  bool is_required = false;
  bool is_local = false;        // Whether a server has to keep its clients from choosing it.
  bool is_server_flag = false;  // Whether `serve` has a flag for its default.
  // If above 0, the largest number or list that a server's clients may give.
  int64_t server_max = 0;
};

struct CommandInfo {
  std::string name;
  std::string help;
  std::vector<OptionInfo> options;
  std::vector<OptionInfo> answer;  // Empty if its members depend on the model, as metrics do.
  bool is_served = false;          // Whether a server offers it.
  bool writes = false;             // Whether a server needs its owner's leave to do so.
};

// A fault in one option of a request.
class RequestError : public Error {
 public:
  enum class Kind : uint8_t { kUnknown, kMissing, kInvalid, kTooManyItems };

  RequestError(Kind kind, std::string option, std::string_view message)
      : Error(message), kind_(kind), option_(std::move(option)) {}

  Kind kind() const { return kind_; }
  const std::string& option() const { return option_; }

 private:
  Kind kind_;
  std::string option_;
};

// What the program that runs a request does for it. Each part may be left out, and each function is
// called on the thread that runs the request.
struct Host {
  // Turns a model's name into a folder. The library itself never downloads, so without this a name
  // that starts with `hf:` is an error.
  std::function<std::filesystem::path(const std::string& model)> fetch_model = {};
  // Receives warnings, as in RunOptions. Without it, they are the answer's `notices`.
  std::function<void(const std::string&)> on_notice = {};
  // Receives lines that say how long work is going.
  std::function<void(const std::string&)> on_log = {};

  // Whether a session goes on using a file that it has read, such as an index, even if the file
  // changes.
  bool pins_files = false;
  // These two let a server limit a request that is run whole, by throwing. They are told of more
  // tokens that it has read, and of more bytes of rows that it has written.
  std::function<void(int64_t count)> on_tokens = {};
  std::function<void(int64_t bytes)> on_row_bytes = {};

  // Gets the answer for each row as a line of JSON. Without it, those are the answer's `outputs`.
  std::ostream* rows = nullptr;
  // Streams generated text, as in GenerateOptions. A tool call comes as a line of JSON.
  std::function<bool(int sample, std::string_view piece, bool ends)> on_text = {};
  std::function<void(std::string_view piece)> on_reasoning = {};
  // Gives the user's next message in a conversation, or nothing at its end.
  std::function<std::optional<std::string>()> read_message = {};
  bool is_interactive = false;  // Whether a person types those messages.

  // These two are as in TrainOptions.
  std::function<void(const TrainProgress&)> on_progress = {};
  std::function<void(const TrainProgress&, const std::optional<Evaluation>&)> on_pass = {};
  // Polled during training. Once it names a cause, such as "SIGINT", the run writes a checkpoint
  // and fails.
  std::function<std::string()> stop_cause = {};
  const JobMembership* job = nullptr;  // The ranks that train together.
  // Columns in memory, as in TrainOptions, for a `train` request that gives no such data itself.
  std::vector<Input> train_samples = {};
  std::vector<Input> test_samples = {};
};

}  // namespace paddle_lite
