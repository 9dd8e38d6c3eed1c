// Input data that the calling program has in memory. These types are views: they copy nothing, so
// the data must stay alive until the call that takes them returns.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace paddle_lite {

// A table of strings with one sample in each row, as in a CSV file.
struct Rows {
  std::span<const std::string> header;
  std::span<const std::vector<std::string>> rows;
};

// The values of one input: a single string or number; a vector, array, span or braced list of them;
// or Rows.
class Values {
 public:
  using View =
      std::variant<std::string_view, double, int64_t, std::span<const std::string>,
                   std::span<const std::string_view>, std::span<const char* const>,
                   std::span<const float>, std::span<const double>, std::span<const int32_t>,
                   std::span<const int64_t>, Rows, std::span<const uint8_t>>;

  // NOLINTBEGIN(google-explicit-constructor): callers write the values alone.
  Values(const std::convertible_to<std::string_view> auto& text) : view_(std::string_view(text)) {}
  Values(std::floating_point auto number) : view_(static_cast<double>(number)) {}
  Values(std::integral auto number) : view_(static_cast<int64_t>(number)) {}
  template <std::ranges::contiguous_range List>
    requires(!std::convertible_to<const List&, std::string_view>)
  Values(const List& list) : view_(std::span<const std::ranges::range_value_t<List>>(list)) {}
  template <typename T>
  Values(std::initializer_list<T> list) : view_(std::span<const T>(list)) {}
  Values(const Rows& rows) : view_(rows) {}
  // NOLINTEND(google-explicit-constructor)

  const View& view() const { return view_; }

 private:
  View view_;
};

// The values of one data layer, or of one column that it reads, for a batch of samples.
//
// A layer with a `text`, `category`, `label` or `numbers` block takes raw values, and preprocesses
// them as it would a file's. Any other layer takes its floats or ids as one flat row-major array.
// A text is a list of strings if each of them has the character \x1f in front.
// Bytes that are given as floats are pixels, and are divided by 255.
struct Input {
  // The name of a data layer or a column. It may be empty for Rows, or if the model needs only one
  // input.
  std::string_view name;
  Values values;
  // For sequences of floats or ids, the length of each sample. The sequences are concatenated,
  // without padding. If this is empty, all the values are one sequence.
  std::span<const int32_t> lengths = {};
  // If above 0, the values have to be this many samples, as the first axis of an array says.
  // Without `lengths`, they are then sequences of one length.
  int64_t samples = 0;
};

// All the inputs of a batch. Those that the requested outputs do not need are ignored. Examples:
//
//   "my card is lost"
//   {{"text", texts}, {"category", labels}}
//   {{"words", ids, lengths}}
//   Rows{header, rows}
class Inputs {
 public:
  // NOLINTBEGIN(google-explicit-constructor): callers write the values alone.
  Inputs(std::initializer_list<Input> inputs) : list_(inputs) {}
  Inputs(std::span<const Input> inputs) : list_(inputs) {}
  Inputs(const std::vector<Input>& inputs) : list_(inputs) {}
  template <std::convertible_to<Values> T>
  Inputs(const T& values) : only_(Input{"", values}) {}
  // NOLINTEND(google-explicit-constructor)

  std::span<const Input> list() const { return only_ ? std::span(&*only_, 1) : list_; }

 private:
  std::span<const Input> list_;
  std::optional<Input> only_;
};

}  // namespace paddle_lite
