#include "paddle_lite/data/encoders/stored_items.h"

#include "paddle_lite/io/safetensors.h"

namespace paddle_lite {

void StoredItems::Save(const std::string& prefix, NamedTensors& tensors) const {
  if (!values.ids.empty()) tensors.emplace_back(prefix + "item_ids", ViewAsTensor(values.ids));
  if (!values.floats.empty())
    tensors.emplace_back(prefix + "item_floats", ViewAsTensor(values.floats));
  if (!values.offsets.empty())
    tensors.emplace_back(prefix + "item_offsets", ViewAsTensor(values.offsets));
}

void StoredItems::Load(const std::string& prefix, const Safetensors& file) {
  values.ids = ReadVector<int32_t>(file, prefix + "item_ids");
  values.floats = ReadVector<float>(file, prefix + "item_floats");
  values.offsets = ReadVector<int32_t>(file, prefix + "item_offsets");
}

}  // namespace paddle_lite
