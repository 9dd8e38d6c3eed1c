#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "paddle_lite/text/jinja/value.h"

namespace paddle_lite::jinja {

// An expression or a statement. The comments list the children; one in brackets may be null.
struct Syntax {
  enum class Kind : uint8_t {
    kConstant,
    kVariable,
    kList,         // items
    kTuple,        // items
    kDict,         // keys and values by turns
    kAttribute,    // object
    kItem,         // object, key
    kSlice,        // object, start, stop, step
    kCall,         // callee, arguments
    kFilter,       // subject, arguments
    kTest,         // subject, arguments
    kKeyword,      // [value]. It is an argument with a name, or a parameter with its default.
    kUnpacking,    // value. It is an argument after * or **, which is its name.
    kNot,          // operand
    kAnd,          // left, right
    kOr,           // left, right
    kArithmetic,   // left, right
    kComparison,   // left, right
    kConditional,  // condition, value, [other value]
    kCapture,      // block. Its value is what the block writes.

    kBlock,   // statements
    kOutput,  // value
    kIf,      // conditions and blocks by turns, and perhaps a last block
    kFor,     // target, items, [condition], block, [else block]
    kSet,     // target, value
    kWith,    // block, and then a kSet for each variable
    kMacro,   // block, parameters. As an expression, it is the `caller` of a call block.
    kBreak,
    kContinue
  };

  Kind kind;
  int line;
  std::vector<const Syntax*> children = {};
  std::string name = {};  // Of a variable, an attribute, a filter, an operator and so on.
  Value constant = {};
};

// The nodes do not own each other, so freeing a deep tree takes no deep recursion.
struct SyntaxTree {
  std::deque<Syntax> nodes;
  const Syntax* root = nullptr;
};

}  // namespace paddle_lite::jinja
