#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/search/towers.h"
#include "paddle_lite/search/vector_set.h"

namespace paddle_lite {

// The distinct items of training, for an item tower that reads more than one id. A vocabulary
// cannot list them, so the model keeps them in its encoders.
class ItemCatalog {
 public:
  // The catalog of that tower, which is empty unless the model has one.
  ItemCatalog(const Graph& graph, int tower);

  // Gives the encoders of each two-tower loss the items in `source`, which may be null.
  static void Record(const Graph& graph, BatchSource* source, const Notice& notice);

  int64_t size() const { return items_.samples; }
  // The data layer whose one id names an item. Null if there is none.
  const Node* names() const { return names_; }
  // What identifies a sample's item: that id, or else the bytes of all its inputs.
  std::string KeyOf(const Batch& batch, int64_t sample) const;
  std::string KeyOf(int64_t row) const { return KeyOf(items_, row); }

  // The commonest item comes first.
  NamedVectors Embed(const Network& network) const;

 private:
  void Load();
  // Gives nothing if they are too many to keep.
  std::optional<Batch> Collect(BatchSource& source) const;

  const Graph& graph_;
  int tower_;
  std::vector<const Node*> inputs_;
  const Node* names_ = nullptr;
  Batch items_;
};

// Embeds the node's whole vocabulary, or the items that the model keeps. A vocabulary comes in the
// order of its ids, without that for unseen values. If it has neither, the error message ends with
// `advice`.
NamedVectors EmbedKnownItems(const Network& network, int node, std::string_view advice);

}  // namespace paddle_lite
