#include "paddle_lite/text/jinja/printing.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/text/characters.h"
#include "paddle_lite/text/jinja/operators.h"
#include "paddle_lite/text/jinja/strings.h"

namespace paddle_lite::jinja {
namespace {

// fmt chooses between the fixed and the exponent form where Python does.
std::string NumberText(const Value& number) {
  if (number.is_integral()) return std::to_string(number.integer());
  if (std::isnan(number.number())) return "nan";
  const std::string text = fmt::format("{}", number.number());
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

// The escapes that Python's strings and JSON's share, or an empty string.
std::string CommonEscape(char32_t code, char quote) {
  if (code == '\\' || code == static_cast<char32_t>(quote)) return {'\\', static_cast<char>(code)};
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  return code == '\t' ? "\\t" : "";
}

void AppendStringRepr(const TracedText& text, TracedText& out) {
  const auto has = [&](char c) { return text.view().find(c) != std::string_view::npos; };
  const char quote = has('\'') && !has('"') ? '"' : '\'';
  out.Append({&quote, 1}, kFromData);
  out.Append(ReplaceCharacters(text, [&](char32_t code) {
    std::string escape = CommonEscape(code, quote);
    if (!escape.empty() || (code >= ' ' && code < 0x7F)) return escape;
    const char category = subwords::MajorCategory(code);
    if (category != 'C' && category != 'Z') return escape;
    const uint32_t number = code;
    if (number <= 0xFF) return fmt::format("\\x{:02x}", number);
    return number <= 0xFFFF ? fmt::format("\\u{:04x}", number) : fmt::format("\\U{:08x}", number);
  }));
  out.Append({&quote, 1}, kFromData);
}

void AppendRepr(const Value& value, TracedText& out) {
  const auto write = [&](std::string_view text) { out.Append(text, kFromData); };
  const bool is_tuple = value.kind() == Value::Kind::kTuple;
  if (value.is_string()) {
    AppendStringRepr(value.text(), out);
  } else if (value.kind() == Value::Kind::kBool) {
    write(value.IsTrue() ? "True" : "False");
  } else if (value.is_number()) {
    write(NumberText(value));
  } else if (value.is_none() || !value.is_defined()) {
    write(value.is_none() ? "None" : "Undefined");
  } else if (is_tuple || value.kind() == Value::Kind::kList) {
    write(is_tuple ? "(" : "[");
    for (const Value& item : value.items()) {
      if (&item != value.items().data()) write(", ");
      AppendRepr(item, out);
    }
    if (is_tuple && value.items().size() == 1) write(",");
    write(is_tuple ? ")" : "]");
  } else if (value.is_dict()) {
    write("{");
    for (const Dict::Entry& entry : value.dict().entries()) {
      if (&entry != value.dict().entries().data()) write(", ");
      AppendRepr(entry.first, out);
      write(": ");
      AppendRepr(entry.second, out);
    }
    write("}");
  } else {
    value.FailAsNot("something to write");
  }
}

class JsonWriter {
 public:
  explicit JsonWriter(const Arguments& arguments)
      : is_ascii_(arguments.Get(0, "ensure_ascii").IsTrue()),
        sorts_keys_(arguments.Get(3, "sort_keys").IsTrue()),
        indent_(arguments.Get(1, "indent", Value::None())) {
    if (indent_.is_integral()) indent_ = Calculate("*", Value::String(" ", kFromData), indent_);
    if (!indent_.is_none()) comma_ = {",", kFromData};
    const Value separators = arguments.Get(2, "separators", Value::None());
    if (separators.is_none()) return;
    Require(separators.items().size() == 2, "tojson needs two separators");
    comma_ = separators.items()[0].text().Slice(0);
    colon_ = separators.items()[1].text().Slice(0);
  }

  void Write(const Value& value, int depth, TracedText& out) const {
    if (value.is_string()) {
      WriteString(value.text(), out);
    } else if (value.is_dict() || (value.has_items() && value.kind() != Value::Kind::kGenerator)) {
      WriteContainer(value, depth, out);
    } else {
      out.Append(ScalarText(value), kFromData);
    }
  }

 private:
  static std::string ScalarText(const Value& value) {
    if (value.is_none()) return "null";
    if (value.kind() == Value::Kind::kBool) return value.IsTrue() ? "true" : "false";
    if (!value.is_number()) value.FailAsNot("something that JSON can hold");
    if (std::isnan(value.number())) return "NaN";
    if (std::isinf(value.number())) return value.number() > 0 ? "Infinity" : "-Infinity";
    return NumberText(value);
  }

  void WriteString(const TracedText& text, TracedText& out) const {
    out.Append("\"", kFromData);
    out.Append(ReplaceCharacters(text, [&](char32_t code) -> std::string {
      if (code == '\b' || code == '\f') return code == '\b' ? "\\b" : "\\f";
      std::string escape = CommonEscape(code, '"');
      if (!escape.empty() || (code >= ' ' && (code < 0x7F || !is_ascii_))) return escape;
      const uint32_t number = code;
      if (number <= 0xFFFF) return fmt::format("\\u{:04x}", number);
      return fmt::format("\\u{:04x}\\u{:04x}", 0xD7C0 + (number >> 10), 0xDC00 + (number & 0x3FF));
    }));
    out.Append("\"", kFromData);
  }

  void BreakLine(int depth, TracedText& out) const {
    if (indent_.is_none()) return;
    out.Append("\n", kFromData);
    for (int i = 0; i < depth; ++i) out.Append(indent_.text());
  }

  void WriteContainer(const Value& value, int depth, TracedText& out) const {
    List items = Iterate(value).items();
    if (value.is_dict() && sorts_keys_) std::stable_sort(items.begin(), items.end(), IsLess);
    out.Append(value.is_dict() ? "{" : "[", kFromData);
    for (const Value& item : items) {
      if (&item != items.data()) out.Append(comma_);
      BreakLine(depth + 1, out);
      if (value.is_dict()) {
        WriteString(item.is_string() ? item.text() : TracedText(ScalarText(item), kFromData), out);
        out.Append(colon_);
      }
      Write(value.is_dict() ? GetItem(value, item) : item, depth + 1, out);
    }
    if (!items.empty()) BreakLine(depth, out);
    out.Append(value.is_dict() ? "}" : "]", kFromData);
  }

  bool is_ascii_;
  bool sorts_keys_;
  Value indent_;
  TracedText comma_{", ", kFromData};
  TracedText colon_{": ", kFromData};
};

class ValueReader : public nlohmann::json_sax<Json> {
 public:
  explicit ValueReader(Origin origin) : origin_(origin) {}

  Value result() const { return open_.at(0).at(0); }

  bool null() override { return Add(Value::None()); }
  bool boolean(bool truth) override { return Add(Value::Bool(truth)); }
  bool number_integer(int64_t number) override { return Add(Value::Integer(number)); }
  bool number_unsigned(uint64_t number) override {
    return Add(std::in_range<int64_t>(number) ? Value::Integer(static_cast<int64_t>(number))
                                              : Value::Float(static_cast<double>(number)));
  }
  bool number_float(double number, const std::string& /*written*/) override {
    return Add(Value::Float(number));
  }
  bool string(std::string& text) override { return Add(Value::String(text, origin_)); }
  bool key(std::string& text) override { return string(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(size_t size) override { return start_array(size); }
  bool start_array(size_t /*size*/) override {
    Require(open_.size() <= Value::kMaxDepth, "the JSON is nested too deep");
    open_.emplace_back();
    return true;
  }
  bool end_array() override { return Add(Close()); }
  bool end_object() override {
    const List items = Close();
    Dict dict;
    for (size_t i = 0; i < items.size(); i += 2) dict.Set(items[i], items[i + 1]);
    return Add(std::move(dict));
  }
  bool parse_error(size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    Fail("expected JSON: {}", CauseOf(error));
  }

 private:
  bool Add(Value value) {
    open_.back().push_back(std::move(value));
    return true;
  }

  List Close() {
    List items = std::move(open_.back());
    open_.pop_back();
    return items;
  }

  Origin origin_;
  // The items so far of each container that is open. Those of an object are keys and values by
  // turns.
  std::vector<List> open_ = std::vector<List>(1);
};

}  // namespace

void AppendText(const Value& value, TracedText& out) {
  if (value.is_string()) {
    out.Append(value.text());
  } else if (value.is_defined()) {
    AppendRepr(value, out);
  }
}

TracedText ToText(const Value& value) {
  TracedText text;
  AppendText(value, text);
  return text;
}

TracedText ToRepr(const Value& value) {
  TracedText text;
  AppendRepr(value, text);
  return text;
}

TracedText ToJson(const Value& value, const Arguments& arguments) {
  TracedText text;
  JsonWriter(arguments).Write(value, 0, text);
  return text;
}

Value ValueOfJson(std::string_view json, Origin origin) {
  ValueReader reader(origin);
  StreamJson(json, reader);
  return reader.result();
}

}  // namespace paddle_lite::jinja
