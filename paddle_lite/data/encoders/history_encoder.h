#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "paddle_lite/data/encoders/vocabulary_encoder.h"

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

// The `history` block. It learns the items' names and each user's latest items from a log. A row
// then names a user or lists items, and gives their ids. A layer that is this one `shifted` gives
// the row's item at the last step, and kIgnoredId before it.
class HistoryEncoder : public VocabularyEncoder {
 public:
  explicit HistoryEncoder(const LayerConfig& layer);

  EncoderTraits traits() const override {
    return {.grows = learns(),
            .has_names = true,
            .gives_ignored_ids = is_target_,
            .log_items = &names()};
  }
  std::unique_ptr<Encoder> Shifted() const override;
  bool learns() const override { return !is_target_; }
  void Learn(const Fields& fields, bool held_out) override;
  void FinishLearning() override;
  void Save(const std::string& prefix, NamedTensors& tensors) const override;
  void Load(const std::string& prefix, const Safetensors& file) override;
  void Describe(DataLayerConfig& data) const override;
  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override;
  std::string NameOf(int32_t id) const override;
  bool IsItem(int32_t id) const override { return id > 0 && id <= vocabulary().size(); }

 private:
  struct Kept {
    NameVocabulary users;
    Histories histories;
  };

  int length() const { return config_.length(); }
  // 0 for an unseen item.
  int32_t IdOf(std::string_view item) const { return 1 + names().Find(item); }
  void AppendHistory(const Fields& fields, EncodingTally& tally, std::vector<int32_t>& ids) const;

  HistoryConfig config_;
  bool is_target_ = false;
  std::shared_ptr<Kept> kept_ = std::make_shared<Kept>();
  InteractionLog log_;  // Only while it learns.
};

// The column that names the item of a row: a history's item_column, or else the first one.
ColumnRef ItemColumnOf(const Encoder& encoder);

}  // namespace paddle_lite
