#include "paddle_lite/batching/input_batcher.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <mutex>
#include <utility>

#include "base/escape.h"

namespace paddle_lite {
namespace {

constexpr size_t kMaxUnseenValueBytes = 60;
constexpr size_t kUnseenNoticeWordingBytes = 256;

// Fills in a sequence's offsets, and returns how many samples `count` values are.
int64_t CutIntoSamples(const ArgumentType& type, int64_t count, const Input& input,
                       Column& column) {
  const std::span<const int32_t> lengths = input.lengths;
  const int64_t rows = count / type.width();
  Require(count % type.width() == 0, "expected {} values for each {}, got {} in all", type.width(),
          type.sequence ? "step" : "sample", count);
  Require(type.sequence || lengths.empty(), "lengths are given, but the layer is not a sequence");
  if (!type.sequence) return rows;
  const int64_t equal_sequences = lengths.empty() ? std::max<int64_t>(1, input.samples) : 0;
  for (int64_t i = 0; i < equal_sequences; ++i) column.EndSequence(rows / equal_sequences);
  for (const int32_t length : lengths) {
    Require(length >= 0, "sample {}: expected a length of at least 0, got {}",
            column.offsets.size() - 1, length);
    column.EndSequence(length);
  }
  Require(column.offsets.back() == rows, "the lengths add up to {}, but there are {} steps",
          column.offsets.back(), rows);
  return std::ssize(column.offsets) - 1;
}

int64_t CheckedSampleCount(const Input* whole, int64_t samples) {
  if (whole != nullptr && whole->samples > 0 && whole->samples != samples) {
    Fail("expected {} samples, but the values make {} of the size that the layer takes",
         whole->samples, samples);
  }
  return samples;
}

template <typename Number>
void CopyNumbers(std::span<const Number> numbers, const ArgumentType& type, bool finite_only,
                 Column& column) {
  const auto sample_of = [&](int64_t at) { return SampleOfValue(type, column.offsets, at); };
  if (!type.ids) {
    column.floats.assign(numbers.begin(), numbers.end());
    if constexpr (std::is_same_v<Number, uint8_t>) {
      for (float& pixel : column.floats) pixel /= UINT8_MAX;
    }
    for (int64_t at = 0; finite_only && at < std::ssize(numbers); ++at) {
      if (!std::isfinite(column.floats[at]))
        Fail("sample {}: expected a finite number, got {}", sample_of(at), column.floats[at]);
    }
  } else if constexpr (std::is_integral_v<Number>) {
    for (int64_t at = 0; at < std::ssize(numbers); ++at) {
      if (!type.Allows(numbers[at]))
        Fail("sample {}: {}", sample_of(at), type.ids->DescribeOutside(numbers[at]));
    }
    column.ids.assign(numbers.begin(), numbers.end());
  } else {
    Fail("expected integer ids, got floats");
  }
}

bool ReadSameColumns(const Encoder& first, const Encoder& second) {
  return std::ranges::equal(first.columns(), second.columns(), &ColumnRef::IsSameAs);
}

}  // namespace

UnseenWatch::UnseenWatch(const Node& node, Notice on_notice)
    : node_(&node), on_notice_(std::move(on_notice)) {
  first_value_.reserve(kMaxUnseenValueBytes);
  if (on_notice_) {
    notice_.reserve(kMaxEscapeBytes * (node.place.size() + kMaxUnseenValueBytes) +
                    kUnseenNoticeWordingBytes);
  }
}

void UnseenWatch::Add(int64_t sample, std::string_view field, int64_t count) {
  if (std::exchange(count_, count_ + count) > 0) return;
  size_t end = std::min(field.size(), kMaxUnseenValueBytes);
  while (end > 0 && end < field.size() && (field[end] & 0xC0) == 0x80) --end;  // Keeps UTF-8 whole.
  first_sample_ = sample;
  first_value_ = field.substr(0, end);
}

UnseenValues UnseenWatch::Report() {
  if (on_notice_ && notice_.empty()) {
    AppendEscaped(node_->place, KeepLayout::kNothing, notice_);
    fmt::format_to(std::back_inserter(notice_),
                   ": {} values count as unseen in training, the first in sample {}: \"", count_,
                   first_sample_);
    AppendEscaped(first_value_, KeepLayout::kNothing, notice_);
    notice_ += "\"; this note is not repeated for later batches";
    // Predictors on many threads share one callback, which need not be thread-safe.
    static std::recursive_mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    on_notice_(notice_);
  }
  return {node_->name(), count_, first_sample_, first_value_};
}

InputBatcher::InputBatcher(const Graph& graph, const Plan& plan, bool finite_only,
                           const Notice& on_notice)
    : builder_(graph, plan), finite_only_(finite_only), on_truncation_(on_notice) {
  for (const Node* layer : builder_.layers()) {
    readers_.push_back(
        {layer, InputFields(layer->name(), *layer->encoder), UnseenWatch(*layer, on_notice)});
    // At a count of 0, the first unseen value would be copied, which allocates.
    tally().unseen_values[layer->encoder].count = 1;
  }
  tally().unseen_tokens.count = 1;
  std::vector<ColumnRef> columns;
  for (const Node* layer : builder_.layers())
    std::ranges::copy(layer->encoder->columns(), std::back_inserter(columns));
  if (AreOtherNamesDistinct(columns)) {
    for (Reader& reader : readers_) reader.fields.AllowOtherNames();
  }
  unseen_.reserve(readers_.size());
}

void InputBatcher::Assign(const Inputs& inputs) {
  inputs_.Assign(inputs.list());
  if (inputs_.Find("") == nullptr || std::ranges::all_of(readers_, [&](const Reader& reader) {
        return ReadSameColumns(*reader.node->encoder, *readers_[0].node->encoder);
      })) {
    return;
  }
  std::vector<std::string> names;
  names.reserve(readers_.size());
  for (const Reader& reader : readers_) names.push_back(reader.node->name());
  Fail("an input has no name, but several are needed: \"{}\"", fmt::join(names, "\", \""));
}

void InputBatcher::Fill(const Inputs& inputs, Batch& batch) {
  unseen_.clear();
  Assign(inputs);
  builder_.Clear(batch);
  for (Reader& reader : readers_) {
    AtPlace(reader.node->place, [&] {
      const int64_t samples = Read(reader, batch);
      Require(&reader == readers_.data() || samples == batch.samples,
              "expected {} samples, as \"{}\" has, got {}", batch.samples, readers_[0].node->name(),
              samples);
      batch.samples = samples;
    });
  }
  for (Reader& reader : readers_) {
    if (reader.watch.has_any()) unseen_.push_back(reader.watch.Report());
  }
  if (on_truncation_ && !tally().truncated_texts.empty()) {
    std::exchange(on_truncation_, nullptr)(fmt::format(
        "a text is cut to the max_length of {} tokens; later ones are cut without this note",
        tally().truncated_texts.begin()->first));
  }
}

std::vector<std::string> InputBatcher::Texts(const Inputs& inputs, size_t columns,
                                             const Node* layer) {
  Assign(inputs);
  if (layer == nullptr) layer = readers_[0].node;
  InputFields& fields = std::ranges::find(readers_, layer, &Reader::node)->fields;
  std::vector<std::string> texts;
  AtPlace(layer->place, [&] {
    fields.Bind(inputs_, fields.FindWhole(inputs_));
    Require(!fields.HasNumbers(), "expected text, got numbers");
    fields.ForEachSample([&](int64_t /*sample*/, const Fields& row) {
      std::copy_n(row.values.begin(), columns, std::back_inserter(texts));
    });
  });
  return texts;
}

int64_t InputBatcher::Read(Reader& reader, Batch& batch) {
  const Node& node = *reader.node;
  Column& column = batch.columns[node.column];
  const ArgumentType& type = node.type();
  reader.watch.StartBatch();
  const Input* whole = reader.fields.FindWhole(inputs_);
  std::optional<int64_t> samples;
  if (whole != nullptr && !ReadsColumns(*node.config)) {
    VisitValues(whole->values, [&]<typename All>(const All& all) {
      if constexpr (ListOfNumbers<All>) {
        samples = CutIntoSamples(type, std::ssize(all), *whole, column);
        CopyNumbers(all, type, finite_only_, column);
      }
    });
  }
  if (samples) return CheckedSampleCount(whole, *samples);

  Require(
      whole == nullptr || whole->lengths.empty(),
      "lengths are only for a layer of plain floats or ids; this one takes one text or value per "
      "sample");
  samples = CheckedSampleCount(whole, reader.fields.Bind(inputs_, whole));
  // Numbers would be tokenized as words, but are most likely meant as ids.
  Require(
      !type.sequence || node.encoder->traits().log_items != nullptr || !reader.fields.HasNumbers(),
      "expected text, got numbers");
  const auto count_unseen = [this, &values = tally().unseen_values[node.encoder]] {
    return values.count + tally().unseen_tokens.count;
  };
  reader.fields.ForEachSample([&](int64_t sample, const Fields& fields) {
    const int64_t before = count_unseen();
    builder_.Add(node, fields, sample, batch);
    if (count_unseen() > before)
      reader.watch.Add(sample, fields.values[0], count_unseen() - before);
  });
  return *samples;
}

void LearnFromInputs(const Inputs& inputs, const Encoders& encoders, const Split& split,
                     const Notice& notice) {
  InputIndex index(inputs.list());
  const auto for_each_learner = [&](const auto& body) {
    for (const auto& entry : encoders) {
      Encoder& learner = *entry.second;
      if (learner.learns())
        AtPlace(fmt::format("layer \"{}\" (data)", entry.first),
                [&] { body(entry.first, learner); });
    }
  };
  for_each_learner([&](const std::string& layer, Encoder& encoder) {
    InputFields fields(layer, encoder);
    const int64_t samples = fields.Bind(index, fields.FindWhole(index));
    Require(samples > 0, "there are no samples to learn from");
    fields.cells().StartLearning();
    fields.ForEachSample(
        [&](int64_t sample, const Fields& row) { encoder.Learn(row, split.IsHeldOut(sample)); });
    for (size_t i = 0; i < encoder.columns().size(); ++i)
      encoder.mutable_columns()[i].trained = fields.cells().learned(i);
  });
  // This waits until all have learned, because two encoders may share a vocabulary.
  for_each_learner([&](const std::string&, Encoder& encoder) {
    encoder.FinishLearning();
    for (const std::string& warning : encoder.Warnings()) {
      if (notice) notice(warning);
    }
  });
}

}  // namespace paddle_lite
