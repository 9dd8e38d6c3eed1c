#include "paddle_lite/text/post_processor.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/check.h"

namespace paddle_lite::subwords {
namespace {

int32_t CheckedId(const JsonOptions& options, const Json& id, int32_t id_count) {
  if (!id.is_number_unsigned() || id.get<uint64_t>() >= static_cast<uint64_t>(id_count))
    Fail("{}: expected a token id below {}, got {:.60}", options.place(), id_count, id.dump());
  return id.get<int32_t>();
}

}  // namespace

PostProcessor::PostProcessor(const Json& json, int32_t id_count) {
  bool has_template = false;
  ForEachStep(json, "post_processor", "processors", [&](const JsonOptions& step) {
    const std::string type = step.type();
    if (type == "ByteLevel") {
      step.AllowOnly({"add_prefix_space", "trim_offsets", "use_regex"});
      trims_offsets_ = step.Flag("trim_offsets", true);
      return;
    }
    if (type == "TemplateProcessing") {
      step.AllowOnly({"single", "pair", "special_tokens"});
      single_ = ReadTemplate(step, "single", id_count);
      pair_ = ReadTemplate(step, "pair", id_count);
    } else if (type == "BertProcessing" || type == "RobertaProcessing") {
      ReadClsAndSep(step, id_count);
    } else {
      step.FailOnType(
          "BertProcessing, ByteLevel, RobertaProcessing, Sequence and TemplateProcessing");
    }
    Require(!std::exchange(has_template, true),
            "{}: only one step that adds special tokens is supported", step.place());
  });
}

PostProcessor::Template PostProcessor::ReadTemplate(const JsonOptions& step, const char* key,
                                                    int32_t id_count) {
  Template items;
  for (const Json& each : step.List(key)) {
    const JsonOptions piece(each, step.place());
    const bool is_text = piece.Has("Sequence");
    const JsonOptions item = piece.Object(is_text ? "Sequence" : "SpecialToken");
    const std::string name = item.Text("id");
    const int32_t type = item.Count("type_id", 0);
    if (type > 1) item.FailOn("type_id", "0 or 1, as no more token types are supported");
    if (is_text) {
      if (name != "A" && name != "B") item.FailOn("id", "A or B");
      items.push_back({name == "A" ? kFirstText : kSecondText, type});
    } else {
      const JsonOptions special = step.Object("special_tokens").Object(name);
      for (const Json& id : special.List("ids"))
        items.push_back({CheckedId(step, id, id_count), type});
    }
    Require(items.size() <= kMaxTemplateTokens, "{}: expected at most {} tokens in a template",
            step.place(), kMaxTemplateTokens);
  }
  const bool is_pair = std::string_view(key) == "pair";
  if (std::ranges::count(items, kFirstText, &Item::id) != 1 ||
      std::ranges::count(items, kSecondText, &Item::id) != (is_pair ? 1 : 0))
    step.FailOn(key, is_pair ? "a template with the sequences A and B once each"
                             : "a template with the sequence A once");
  return items;
}

void PostProcessor::ReadClsAndSep(const JsonOptions& step, int32_t id_count) {
  step.AllowOnly({"cls", "sep", "trim_offsets", "add_prefix_space"});
  const auto id_of = [&](const char* key) {
    if (step.List(key).size() != 2) step.FailOn(key, "a token and its id");
    return CheckedId(step, step.List(key)[1], id_count);
  };
  const int32_t cls = id_of("cls");
  const int32_t sep = id_of("sep");
  single_ = {{cls, 0}, {kFirstText, 0}, {sep, 0}};
  if (step.type() == "BertProcessing") {
    pair_ = {{cls, 0}, {kFirstText, 0}, {sep, 0}, {kSecondText, 1}, {sep, 1}};
  } else {
    pair_ = {{cls, 0}, {kFirstText, 0}, {sep, 0}, {sep, 0}, {kSecondText, 0}, {sep, 0}};
    trims_offsets_ = step.Flag("trim_offsets", true);
  }
}

size_t PostProcessor::CountClosing() const {
  return single_.end() - std::ranges::find(single_, kFirstText, &Item::id) - 1;
}

size_t PostProcessor::CountRepeatedStart(std::span<const Token> first, bool is_pair) const {
  const Template& items = is_pair ? pair_ : single_;
  const auto differs = std::ranges::mismatch(items, first, {}, &Item::id, &Token::id).in1;
  return differs->id == kFirstText ? differs - items.begin() : 0;
}

void PostProcessor::Apply(std::span<const Token> first, std::span<const Token> second, bool is_pair,
                          std::vector<Token>& tokens) const {
  for (const Item& item : is_pair ? pair_ : single_) {
    if (item.id >= 0) {
      tokens.push_back({item.id, {}, item.type});
      continue;
    }
    for (const Token& token : item.id == kFirstText ? first : second)
      tokens.push_back({token.id, token.offsets, item.type});
  }
}

}  // namespace paddle_lite::subwords
