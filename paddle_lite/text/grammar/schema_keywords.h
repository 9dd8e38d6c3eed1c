// The keywords that constrain a value of one type. Each function throws, with a JSON pointer, on a
// malformed keyword.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "paddle_lite/text/grammar/shape.h"

namespace paddle_lite::grammar {

// These read a keyword's value.
const std::vector<const SchemaNode*>& ReadList(const SchemaNode& keyword);
const std::vector<const SchemaNode*>& ReadMap(const SchemaNode& keyword);
std::vector<std::string_view> ReadNames(const SchemaNode& keyword);
Decimal ReadDecimal(const SchemaNode& keyword);

class KeywordReader {
 public:
  KeywordReader(const SchemaDocument& document, Budget& budget)
      : document_(document), budget_(budget) {}

  Term TermOf(const SchemaNode& schema) const;
  // What a schema asks, apart from its references, combinations, conditions and constants.
  Shape ReadShape(const SchemaNode& schema);

 private:
  StringShape ReadString(const SchemaNode& schema);
  ArrayShape ReadArray(const SchemaNode& schema) const;
  ObjectShape ReadObject(const SchemaNode& schema);
  SharedDfa PatternOf(std::string_view pattern, const SchemaNode& place);

  const SchemaDocument& document_;
  Budget& budget_;
  std::map<std::string_view, SharedDfa> patterns_;
};

}  // namespace paddle_lite::grammar
