#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite {

// The end of a message about an unknown `word`: `; did you mean "lookup"?` if one of `choices` is
// close to it, or else a list of them.
std::string Suggest(std::string_view word, const std::vector<std::string>& choices);

}  // namespace paddle_lite
