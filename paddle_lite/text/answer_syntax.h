// How a chat model marks the parts of its answer that are not plain text.
#pragma once

#include <string>

namespace paddle_lite {

// The calls of one answer are written so, where NAME is plain text and ARGUMENTS is a JSON object:
//
//   opening NAME after_name ARGUMENTS after_arguments separator NAME ... after_arguments closing
//
// The end token follows. Special tokens are spelled as SpellSpecialToken does, and a call's id, in
// a syntax that has one, is kCallId.
struct CallSyntax {
  static constexpr char kCallId = '\xFE';

  std::string opening;
  std::string after_name;
  std::string after_arguments;
  std::string separator;  // Empty if an answer can make only one call.
  std::string closing;
};

// Both are empty for a model that does not reason.
struct ReasoningSyntax {
  std::string opening;  // Such as "<think>".
  std::string closing;
  bool is_opened_by_prompt = false;
};

// A special token adds no text to an answer. Syntaxes and grammars know it by its name between two
// bytes that UTF-8 never has, so no text can be taken for it.
inline std::string SpellSpecialToken(const std::string& name) { return '\xFF' + name + '\xFF'; }

}  // namespace paddle_lite
