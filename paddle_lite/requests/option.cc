#include "paddle_lite/requests/option.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

#include "paddle_lite/io/text.h"

namespace paddle_lite {

// A server looks options up for every request, so each list is made once.
const std::vector<RequestOption>& RequestOption::AllOf(
    const google::protobuf::Descriptor& request) {
  static std::mutex mutex;
  static std::map<const google::protobuf::Descriptor*, std::vector<RequestOption>> lists;
  const std::scoped_lock lock(mutex);
  std::vector<RequestOption>& list = lists[&request];
  if (list.empty()) list = ListAllOf(request);
  return list;
}

std::vector<RequestOption> RequestOption::ListAllOf(const google::protobuf::Descriptor& request) {
  std::vector<RequestOption> options;
  for (std::deque<std::vector<const Field*>> waiting(1); !waiting.empty(); waiting.pop_front()) {
    const std::vector<const Field*>& groups = waiting.front();
    const auto& message = groups.empty() ? request : *groups.back()->message_type();
    for (int i = 0; i < message.field_count(); ++i) {
      const RequestOption option(groups, message.field(i));
      if (option.field_->message_type() != nullptr && !option.is_data()) {
        waiting.emplace_back(groups).push_back(option.field_);
      } else if (std::ranges::count(options, option.name(), &RequestOption::name) == 0) {
        options.push_back(option);
      }
    }
  }
  std::ranges::stable_partition(options, &RequestOption::is_required);
  return options;
}

std::optional<RequestOption> RequestOption::Find(const google::protobuf::Descriptor& request,
                                                 std::string_view name) {
  const std::vector<RequestOption>& options = AllOf(request);
  const auto found = std::ranges::find(options, name, &RequestOption::name);
  return found == options.end() ? std::nullopt : std::optional(*found);
}

bool RequestOption::is_required() const {
  return rules().required() || (field_->index() == 0 && !groups_.empty() &&
                                groups_.back()->options().GetExtension(schema::rules).required());
}

bool RequestOption::is_local() const {
  return rules().local() || std::ranges::any_of(groups_, [](const Field* group) {
           return group->options().GetExtension(schema::rules).local();
         });
}

bool RequestOption::IsIn(const google::protobuf::Descriptor& group) const {
  return std::ranges::count(groups_, &group, &Field::message_type) > 0;
}

std::string RequestOption::RangeInWords() const {
  const schema::Rules& range = rules();
  if (range.has_max_bytes())
    return fmt::format("UTF-8 text of {} to {} bytes", range.min_bytes(), range.max_bytes());
  if (range.has_min() && range.has_max()) return fmt::format("{} to {}", range.min(), range.max());
  std::string words;
  if (range.has_min()) words = fmt::format("at least {}", range.min());
  if (range.has_above()) words = fmt::format("above {}", range.above());
  if (range.has_max())
    words += fmt::format("{}at most {}", words.empty() ? "" : " and ", range.max());
  return words;
}

std::vector<std::string> RequestOption::Choices() const {
  std::vector<std::string> choices;
  for (int i = 0; field_->enum_type() != nullptr && i < field_->enum_type()->value_count(); ++i)
    choices.push_back(FoldCase(field_->enum_type()->value(i)->name()));
  return choices;
}

const RequestOption::Message& RequestOption::HolderIn(const Message& request) const {
  const Message* holder = &request;
  for (const Field* group : groups_) holder = &holder->GetReflection()->GetMessage(*holder, group);
  return *holder;
}

RequestOption::Message& RequestOption::HolderIn(Message& request) const {
  Message* holder = &request;
  for (const Field* group : groups_)
    holder = holder->GetReflection()->MutableMessage(holder, group);
  return *holder;
}

bool RequestOption::IsGivenIn(const Message& request) const {
  const Message& holder = HolderIn(request);
  const auto& reflection = *holder.GetReflection();
  if (field_->is_repeated()) return reflection.FieldSize(holder, field_) > 0;
  return reflection.HasField(holder, field_) && (field_->cpp_type() != Field::CPPTYPE_STRING ||
                                                 !reflection.GetString(holder, field_).empty());
}

}  // namespace paddle_lite
