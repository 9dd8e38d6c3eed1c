#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <typeindex>

namespace paddle_lite {

// What a session keeps for its later requests, such as a predictor or an index. Requests choose the
// keys, so only the latest few objects of each type stay.
class KeptObjects {
 public:
  template <typename T>
  std::shared_ptr<T> FindOrMake(const std::string& key,
                                const std::function<std::shared_ptr<T>()>& make) {
    std::list<Entry>& entries = by_type_[typeid(T)];
    if (const auto found = std::ranges::find(entries, key, &Entry::key); found != entries.end()) {
      entries.splice(entries.begin(), entries, found);
    } else {
      entries.push_front({key, make()});
      if (entries.size() > kMostOfType) entries.pop_back();
    }
    return std::static_pointer_cast<T>(entries.front().object);
  }

 private:
  static constexpr size_t kMostOfType = 8;

  struct Entry {
    std::string key;
    std::shared_ptr<void> object;
  };

  std::map<std::type_index, std::list<Entry>> by_type_;  // The latest to be used comes first.
};

}  // namespace paddle_lite
