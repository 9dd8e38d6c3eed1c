// Reads the two long lists of a tokenizer.json as a stream. Building a JSON tree of them would take
// several times the time and the memory.

#include <algorithm>
#include <string>
#include <utility>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/text/subword_model.h"

namespace paddle_lite::subwords {
namespace {

// SAX events that are all errors, until a subclass accepts some. Besides the outermost list, it
// tracks the pairs in that list.
class ListReader : public nlohmann::json_sax<Json> {
 public:
  ListReader(const char* key, const char* expected) : key_(key), expected_(expected) {}

  bool null() override { return Refuse(); }
  bool boolean(bool /*value*/) override { return Refuse(); }
  bool number_integer(int64_t value) override { return Number(static_cast<double>(value)); }
  bool number_unsigned(uint64_t value) override { return Number(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) override { return Number(value); }
  bool binary(binary_t& /*value*/) override { return Refuse(); }
  bool start_object(size_t /*size*/) override { return Refuse(); }
  bool key(std::string& /*text*/) override { return Refuse(); }
  bool end_object() override { return true; }
  bool start_array(size_t /*size*/) override {
    items_in_pair_ = 0;
    return ++list_depth_ <= 2 || Refuse();
  }
  bool end_array() override { return --list_depth_ == 0 || items_in_pair_ == 2 || Refuse(); }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    Fail("model: \"{}\": expected JSON: {}", key_, CauseOf(error));
  }

 protected:
  virtual bool Number(double /*value*/) { return Refuse(); }
  bool Refuse() const { Fail("model: \"{}\" should be {}", key_, expected_); }
  int list_depth() const { return list_depth_; }
  // Counts an item, and returns whether it is the one at `index` of a pair.
  bool TakeItemOfPair(int index) {
    if (list_depth_ != 2 || items_in_pair_ != index) return false;
    ++items_in_pair_;
    return true;
  }

 private:
  const char* key_;
  const char* expected_;
  int list_depth_ = 0;
  int items_in_pair_ = 0;
};

class VocabularyReader final : public ListReader {
 public:
  explicit VocabularyReader(ModelVocabulary& vocabulary)
      : ListReader("vocab", "an object of tokens and ids, or a list of [token, score] pairs"),
        vocabulary_(vocabulary) {}

  bool start_object(size_t /*size*/) override {
    return (list_depth() == 0 && !std::exchange(is_object_, true)) || Refuse();
  }
  bool start_array(size_t size) override {
    return is_object_ ? Refuse() : ListReader::start_array(size);
  }
  bool key(std::string& text) override {
    token_ = text;
    return true;
  }
  bool string(std::string& text) override { return TakeItemOfPair(0) ? key(text) : Refuse(); }
  bool number_unsigned(uint64_t value) override {
    if (!is_object_) return Number(static_cast<double>(value));
    vocabulary_.tokens.Add(token_, static_cast<int32_t>(std::min<uint64_t>(value, INT32_MAX)));
    return true;
  }

 private:
  bool Number(double score) override {
    if (!TakeItemOfPair(1)) return Refuse();
    vocabulary_.tokens.Add(token_, static_cast<int32_t>(vocabulary_.scores.size()));
    vocabulary_.scores.push_back(score);
    return true;
  }

  ModelVocabulary& vocabulary_;
  bool is_object_ = false;
  std::string token_;
};

class MergeReader final : public ListReader {
 public:
  using Body = std::function<void(std::string_view, std::string_view)>;

  explicit MergeReader(const Body& body)
      : ListReader("merges", R"(a list of "left right" strings or of [left, right] pairs)"),
        body_(body) {}

  bool string(std::string& text) override {
    if (TakeItemOfPair(0)) {
      left_ = text;
    } else if (TakeItemOfPair(1)) {
      body_(left_, text);
    } else if (!text.starts_with("#version")) {  // The first line of a merges.txt.
      if (list_depth() != 1 || std::ranges::count(text, ' ') != 1) return Refuse();
      const std::string_view both = text;
      body_(both.substr(0, both.find(' ')), both.substr(both.find(' ') + 1));
    }
    return true;
  }

 private:
  const Body& body_;
  std::string left_;
};

}  // namespace

ModelVocabulary ParseVocabulary(std::string_view json) {
  ModelVocabulary vocabulary;
  VocabularyReader reader(vocabulary);
  StreamJson(json, reader);
  vocabulary.tokens.Finish();
  return vocabulary;
}

void ForEachMerge(std::string_view json,
                  const std::function<void(std::string_view left, std::string_view right)>& body) {
  MergeReader reader(body);
  StreamJson(json, reader);
}

}  // namespace paddle_lite::subwords
