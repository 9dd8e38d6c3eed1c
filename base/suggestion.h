#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite {

// Returns the ending for a message about an unknown `word`: `; did you mean "lookup"?` if `word`
// looks like a misspelling or a shortened form of one of `choices`, or else a list of the choices.
std::string Suggest(std::string_view word, const std::vector<std::string>& choices);

}  // namespace paddle_lite
