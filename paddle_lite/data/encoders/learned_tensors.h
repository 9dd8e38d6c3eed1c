// How a model file stores what its data layers have learned.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "paddle_lite/data/batch.h"
#include "paddle_lite/data/rows/column_ref.h"
#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/text/word_splitter.h"

namespace paddle_lite {

// A tensor that Encoder::Save wrote. Throws if the file lacks it.
const Tensor& LearnedTensor(const Safetensors& file, const std::string& name);
// These two save and load a list of numbers whose length the config decides.
void SaveDoubles(const std::string& name, std::span<const double> values, NamedTensors& tensors);
void LoadDoubles(const Safetensors& file, const std::string& name, std::span<double> values);

// A row of doubles for each column's notation. Appends nothing if nothing is known about any of the
// columns.
void SaveNotations(const std::string& prefix, std::span<const ColumnRef> columns,
                   NamedTensors& tensors);
void LoadNotations(const std::string& prefix, const Safetensors& file,
                   std::span<ColumnRef> columns);

// How a model file records the version of the rules that a data layer was trained with.

inline bool IsWordRulesTensor(std::string_view name) { return name.ends_with(".word_rules"); }

// The version that a tensor of one byte holds. Throws unless it is from 1 to `latest`.
int32_t ReadRulesVersion(const std::string& name, const Tensor& tensor, int32_t latest);

// `prefix` is the layer's name and a dot. The tensor views `rules`.
void SaveWordRules(const std::string& prefix, const WordRules& rules, NamedTensors& tensors);

// A hashed layer may have been renamed or added since the file was saved, and then takes the rules
// of the file's other layers. A file that records no rules predates version 2.
WordRules LoadWordRules(const std::string& prefix, const Safetensors& file);

// One data layer's values for the items that a model keeps, with the commonest item first.
struct StoredItems {
  // The tensors view `values`. There are none if it is empty.
  void Save(const std::string& prefix, NamedTensors& tensors) const;
  void Load(const std::string& prefix, const Safetensors& file);

  Column values;
};

}  // namespace paddle_lite
