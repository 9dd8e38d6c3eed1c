#pragma once

#include <string>

#include "paddle_lite/data/batch.h"
#include "paddle_lite/io/safetensors.h"

namespace paddle_lite {

// One data layer's values for the items that a model keeps, with the commonest item first.
struct StoredItems {
  // The tensors view `values`. There are none if it is empty.
  void Save(const std::string& prefix, NamedTensors& tensors) const;
  void Load(const std::string& prefix, const Safetensors& file);

  Column values;
};

}  // namespace paddle_lite
