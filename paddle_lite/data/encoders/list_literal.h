#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite {

// The items of a field that is a list of quoted strings or numbers, as Python, NumPy or JSON print
// one: ['a', 'b'], [1 2 3], ("a",). Nested lists are flattened. Any other field gives nothing.
std::optional<std::vector<std::string>> ParseListLiteral(std::string_view field);

// The items of a field: those of a list, or else the parts between separators.
std::vector<std::string> ReadList(std::string_view field, char separator);

}  // namespace paddle_lite
