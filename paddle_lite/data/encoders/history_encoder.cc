#include "paddle_lite/data/encoders/history_encoder.h"

#include <algorithm>

#include "math/id_range.h"
#include "paddle_lite/data/encoders/field_parser.h"
#include "paddle_lite/data/encoders/learned_tensors.h"
#include "paddle_lite/data/encoders/vocabulary_encoder.h"
#include "paddle_lite/io/safetensors.h"

namespace paddle_lite {
namespace {

enum HistoryField : uint8_t { kUserField, kListField, kItemField, kTimeField };

bool IsList(const std::string& field) {
  return field.starts_with(kListMark) || (field.starts_with('[') && ParseListLiteral(field));
}

// The `history` block. It learns the items' names and each user's latest items from a log. A row
// then names a user or lists items, and gives their ids. A layer that is this one `shifted` gives
// the row's item at the last step, and kIgnoredId before it.
class HistoryEncoder : public VocabularyEncoder {
 public:
  explicit HistoryEncoder(const LayerConfig& layer) : config_(layer.data().history()) {
    PositiveOption("data.history.length", length());
    PositiveOption("data.history.min_count", config_.min_count());
    AddColumn({.name = config_.user_column(), .alternative = "items"});
    AddColumn({.name = "items", .is_optional = true});
    AddColumn({.name = config_.item_column(), .is_optional = true});
    if (!config_.time_column().empty())
      AddColumn({.name = config_.time_column(),
                 .is_optional = true,
                 .type = CellType::kTime,
                 .needs_value = true});
    names().set_rules(NameRules::kFoldCase);
    names().set_holds_ids(true);
  }

  EncoderTraits traits() const override {
    return {.grows = learns(),
            .has_names = true,
            .gives_ignored_ids = is_target_,
            .log_items = &names()};
  }

  std::unique_ptr<Encoder> Shifted() const override {
    auto shifted = std::make_unique<HistoryEncoder>(*this);
    shifted->is_target_ = true;
    return shifted;
  }

  bool learns() const override { return !is_target_; }

  // Validation holds out users' last items and not rows, and the model keeps those items too.
  void Learn(const Fields& fields, bool /*held_out*/) override {
    log_.Add(*this, fields);
    vocabulary().Count(fields.values[kItemField], INT32_MAX);
  }

  // After fine-tuning, a user who is not in the new log keeps the old history.
  void FinishLearning() override {
    if (is_target_) return;
    names().KeepCommonest(config_.min_count(), INT32_MAX, columns()[kItemField]);
    Vocabulary users = log_.users;
    const Vocabulary& earlier = kept_->users.spellings();
    for (int32_t user = 0; user < earlier.size(); ++user) users.Count(earlier[user], INT32_MAX);
    const Histories whole = std::exchange(log_, {}).TakeHistories(*this);
    Kept kept;
    const SpellingGroups groups = names().CheckAndGroup(users, columns()[kUserField]);
    for (const int32_t first : groups.firsts) {
      const int32_t user = kept.users.spellings().Count(users[first], INT32_MAX);
      kept.histories.Append(user < whole.size() ? whole.Of(user).last(std::min<size_t>(
                                                      length(), whole.Of(user).size()))
                                                : kept_->histories.Of(earlier.Find(users[first])));
    }
    kept.users.set_rules(name_rules());
    kept.users.IndexKeys();
    *kept_ = std::move(kept);
  }

  void Save(const std::string& prefix, NamedTensors& tensors) const override {
    if (is_target_) return;
    VocabularyEncoder::Save(prefix, tensors);
    tensors.emplace_back(prefix + "users", kept_->users.spellings().ToTensor());
    tensors.emplace_back(prefix + "histories", ViewAsTensor(kept_->histories.items));
    tensors.emplace_back(prefix + "history_offsets", ViewAsTensor(kept_->histories.offsets));
  }

  void Load(const std::string& prefix, const Safetensors& file) override {
    if (is_target_) return;
    VocabularyEncoder::Load(prefix, file);
    kept_->users.spellings() = Vocabulary(LearnedTensor(file, prefix + "users"));
    kept_->users.set_rules(name_rules());
    kept_->users.IndexKeys();
    kept_->histories = {ReadVector<int32_t>(file, prefix + "histories"),
                        ReadVector<int32_t>(file, prefix + "history_offsets")};
    const auto& [items, offsets] = kept_->histories;
    Require(kept_->histories.size() == kept_->users.spellings().size() && offsets[0] == 0 &&
                offsets.back() == std::ssize(items) && std::ranges::is_sorted(offsets) &&
                std::ranges::all_of(items, [this](int32_t id) { return IsItem(id); }),
            "the users' histories are damaged");
  }

  void Describe(DataLayerConfig& data) const override {
    data.set_vocab_size(std::max(1 + vocabulary().size(), kPlaceholderSize));
    data.set_sequence(true);
  }

  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override {
    const int64_t start = std::ssize(words);
    AppendHistory(fields, tally, words);
    words.erase(words.begin() + start,
                words.begin() + std::max(start, std::ssize(words) - length()));
    if (std::ssize(words) == start) words.push_back(0);  // A target needs a step.
    if (!is_target_) return;
    const std::string& item = fields.values[kItemField];
    if (item.empty())
      Fail("{}: expected the item that came next", columns()[kItemField].Describe());
    if (IsItem(IdOf(item)) &&
        std::find(words.begin() + start, words.end(), IdOf(item)) != words.end())
      ++tally.repeated_items;
    std::fill(words.begin() + start, words.end(), kIgnoredId);
    if (!IsItem(IdOf(item))) return tally.unknown_items.Add(item);
    words.back() = IdOf(item);
  }

  std::string NameOf(int32_t id) const override {
    if (id == kIgnoredId) return "<ignored>";
    return IsItem(id) ? std::string(vocabulary()[id - 1]) : "<unseen>";
  }

  bool IsItem(int32_t id) const override { return id > 0 && id <= vocabulary().size(); }

 private:
  struct Kept {
    NameVocabulary users;
    Histories histories;
  };

  int length() const { return config_.length(); }
  // 0 for an unseen item.
  int32_t IdOf(std::string_view item) const { return 1 + names().Find(item); }

  void AppendHistory(const Fields& fields, EncodingTally& tally, std::vector<int32_t>& ids) const {
    const std::string& user = fields.values[kUserField];
    const std::string& list = fields.values[IsList(user) ? kUserField : kListField];
    // Beside a user, a plain "items" is more likely a quantity.
    if (IsList(list) || (user.empty() && !list.empty())) {
      for (const std::string& item : IsItem(IdOf(list)) ? std::vector{list} : ReadList(list, ' ')) {
        if (IsItem(IdOf(item))) {
          ids.push_back(IdOf(item));
        } else if (!is_target_) {
          tally.unseen_tokens.Add(item);
        }
      }
    } else if (const int32_t number = kept_->users.Find(user); number != Vocabulary::kUnknown) {
      std::ranges::copy(kept_->histories.Of(number), std::back_inserter(ids));
    } else if (!is_target_) {
      tally.unseen_values[this].Add(user);
    }
  }

  HistoryConfig config_;
  bool is_target_ = false;
  std::shared_ptr<Kept> kept_ = std::make_shared<Kept>();
  InteractionLog log_;  // Only while it learns.
};

}  // namespace

void Histories::Append(std::span<const int32_t> history) {
  Require(items.size() + history.size() <= INT32_MAX, "a log may have at most {} rows", INT32_MAX);
  items.insert(items.end(), history.begin(), history.end());
  offsets.push_back(static_cast<int32_t>(items.size()));
}

ColumnRef ItemColumnOf(const Encoder& encoder) {
  if (encoder.traits().log_items == nullptr) return encoder.columns()[0];
  return {encoder.columns()[kItemField].name};
}

void InteractionLog::Add(const Encoder& encoder, const Fields& fields) {
  for (const auto& [field, option] :
       {std::pair(kUserField, "user"), {kItemField, "item"}, {kTimeField, "time"}}) {
    if (field >= fields.values.size() ||
        (!fields.values[field].empty() && !IsList(fields.values[field])))
      continue;
    Fail(
        "{0}: expected one {1} in each row of a log; if its column has another name, set "
        "`{1}_column` in the history block",
        encoder.columns()[field].Describe(), option);
  }
  const bool has_time = fields.values.size() > kTimeField;
  events.push_back(
      {users.Count(fields.values[kUserField], INT32_MAX),
       items.Count(fields.values[kItemField], INT32_MAX),
       has_time ? ParseRowTime(fields.values[kTimeField], encoder.columns()[kTimeField]).value
                : 0});
}

Histories InteractionLog::TakeHistories(const Encoder& encoder) {
  const NameVocabulary& known = *encoder.traits().log_items;
  const SpellingGroups groups(users, known.rules());
  for (Event& event : events) event.user = groups.key_of[event.user];
  std::ranges::stable_sort(events, {},
                           [](const Event& event) { return std::pair(event.user, event.time); });
  Histories histories;
  std::vector<int32_t> history;
  for (auto event = events.begin(); event != events.end(); histories.Append(history)) {
    history.clear();
    for (const int32_t user = event->user; event != events.end() && event->user == user; ++event) {
      if (const int32_t id = 1 + known.Find(items[event->item]); encoder.IsItem(id))
        history.push_back(id);
    }
  }
  return histories;
}

std::unique_ptr<Encoder> MakeHistoryEncoder(const LayerConfig& layer) {
  return std::make_unique<HistoryEncoder>(layer);
}

}  // namespace paddle_lite
