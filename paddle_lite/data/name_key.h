// Decides when two spellings of a category, label, tag, series or id are the same name.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace paddle_lite {

// The key that all spellings of a name share. It is for comparing, and not for showing to users.
// - Text is put in Unicode's NFKC form, without invisible characters and with straight apostrophes.
// - White space is trimmed, and each run of it becomes one space.
// - Unless `keep_case` is set, case is folded, except in a single letter, and a period after the
//   last word is dropped.
// - A whole number loses its fraction, so "7.0" and "7.0e+00" are "7". This works on the digits, so
//   long ids stay exact. "007" is not "7", and "3.10" is not "3.1".
// It takes linear time. Saved models depend on it, so a change needs a new NameRules version.
std::string NameKey(std::string_view name, bool keep_case = false);
// The same, reusing the memory of `key`, which `name` must not view.
void NameKey(std::string_view name, bool keep_case, std::string& key);

// How a model compares names. Its file records this, and it keeps the rules that it was trained
// with. A later value takes more spellings for the same name.
enum class NameRules : uint8_t {
  kExact = 1,     // As they are written. A model that records no rules has these.
  kKeepCase = 2,  // By NameKey, with keep_case.
  kFoldCase = 3,  // By NameKey.
};

// The name's key under these rules. It views `name`, or memory that the thread's next call reuses.
std::string_view KeyUnder(NameRules rules, std::string_view name);

}  // namespace paddle_lite
