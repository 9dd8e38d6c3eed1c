#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/text/grammar/budget.h"

namespace paddle_lite::grammar {

// A value in a schema. Unlike a Json, it keeps the order of keys, the digits of numbers, and its
// own place for errors.
struct SchemaNode {
  enum class Kind : uint8_t { kNull, kTrue, kFalse, kNumber, kString, kArray, kObject };

  const SchemaNode* Find(std::string_view name) const;
  // Its JSON pointer, such as "#/properties/age".
  std::string Pointer() const;
  // Throws, with the pointer, unless the condition holds.
  void Expect(bool condition, std::string_view what) const;
  [[noreturn]] void Refuse(std::string_view circumstances = {}) const;

  Kind kind = Kind::kNull;
  std::string text = {};  // A string's value, or a number as it is written.
  std::string key = {};   // Its name or its index in the parent.
  const SchemaNode* parent = nullptr;
  std::vector<const SchemaNode*> children = {};
  std::map<std::string_view, const SchemaNode*> members = {};
};

// A parsed schema, in which references can be followed.
class SchemaDocument {
 public:
  static constexpr size_t kMaxBytes = 1 << 20;
  static constexpr size_t kMaxDepth = 128;

  SchemaDocument(std::string_view json, Budget& budget);

  const SchemaNode& root() const { return nodes_.front(); }
  // The schema that the value of a `$ref` names. Throws unless it is in this document.
  const SchemaNode& Follow(const SchemaNode& reference) const;

 private:
  void IndexNames(const SchemaNode& schema, std::string_view base);
  std::string_view BaseOf(const SchemaNode& node) const;

  Budget& budget_;
  std::deque<SchemaNode> nodes_;
  std::string_view id_keyword_ = "$id";
  std::map<std::string, const SchemaNode*> named_;  // By URI, which ends in an anchor or has no #.
  std::map<const SchemaNode*, std::string> bases_;  // The URIs of the schemas that have an id.
};

}  // namespace paddle_lite::grammar
