#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/suggestion.h"
#include "layers/option_error.h"

namespace paddle_lite {

// Maps type names to entries. They are added during static initialisation, and only read later.
template <typename Entry>
class Registry {
 public:
  static Registry& Get() {
    static Registry registry;
    return registry;
  }

  // An exception before main cannot be caught, so Find is what reports a duplicate name.
  bool Add(const std::string& type, Entry entry) {
    entries_.emplace(type, std::move(entry));
    return true;
  }

  // Throws an OptionError on the option "type".
  const Entry& Find(const std::string& type) const {
    const size_t count = entries_.count(type);
    if (count == 0) {
      throw OptionError("type", fmt::format("unknown type \"{}\"{}", type, Suggest(type, Types())));
    }
    RequireOption(count == 1, "type", "type \"{}\" is registered {} times", type, count);
    return entries_.find(type)->second;
  }

  // Null if the type is not registered.
  const Entry* FindOrNull(const std::string& type) const {
    const auto found = entries_.find(type);
    return found == entries_.end() ? nullptr : &found->second;
  }

  // The registered names, in alphabetical order.
  std::vector<std::string> Types() const {
    std::vector<std::string> types;
    types.reserve(entries_.size());
    for (const auto& [type, entry] : entries_) types.push_back(type);
    return types;
  }

 private:
  std::multimap<std::string, Entry> entries_;
};

}  // namespace paddle_lite
