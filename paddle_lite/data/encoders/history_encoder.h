#pragma once

#include <span>
#include <vector>

#include "paddle_lite/data/encoders/encoder.h"
#include "paddle_lite/data/encoders/vocabulary.h"

namespace paddle_lite {

// The items of several users, each user's in the order of their times.
struct Histories {
  int64_t size() const { return std::ssize(offsets) - 1; }
  std::span<const int32_t> Of(int64_t user) const {
    return std::span(items).subspan(offsets[user], offsets[user + 1] - offsets[user]);
  }
  void Append(std::span<const int32_t> history);

  std::vector<int32_t> items;
  std::vector<int32_t> offsets = {0};
};

// The rows of a log, in any order. The spellings of users and items are numbered as they first
// appear.
struct InteractionLog {
  struct Event {
    int32_t user;
    int32_t item;
    double time;
  };

  // Both are for an encoder that has `log_items`. `fields` are that encoder's.
  void Add(const Encoder& encoder, const Fields& fields);
  // The whole history of each user, without the items that have no id. It reorders the events.
  Histories TakeHistories(const Encoder& encoder);

  Vocabulary users;
  Vocabulary items;
  std::vector<Event> events;
};

// The column that names the item of a row: a history's item_column, or else the first one.
ColumnRef ItemColumnOf(const Encoder& encoder);

}  // namespace paddle_lite
