// JSON Schema ignores what it does not know, so a slip would allow any value without a word.
#pragma once

#include <optional>
#include <string_view>

#include "paddle_lite/text/grammar/schema_document.h"

namespace paddle_lite::grammar {

// The schema within a wrapper of OpenAI's API, such as a response_format or a function. `root` is
// the parsed `json`.
std::optional<std::string_view> UnwrapSchema(const SchemaNode& root, std::string_view json);

// Throws if the root is an object that was hardly meant as a schema, such as {"year": "integer"}.
void RequireKnownKeyword(const SchemaNode& root);

// Throws if one of the schema's own keys is a clear misspelling of a keyword that is enforced.
void RequireNoMisspelling(const SchemaNode& schema, Budget& budget);

}  // namespace paddle_lite::grammar
