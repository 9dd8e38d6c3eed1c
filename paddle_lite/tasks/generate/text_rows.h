#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/inference/kept_columns.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/tasks/request_context.h"
#include "paddle_lite/types/generation.h"
#include "proto/requests/generate.pb.h"

namespace paddle_lite {

// Writes a row for each generated text, with the columns that the request keeps: to its `output`,
// which appears only once it is whole, or else as the rows of its answer.
class TextRows {
 public:
  TextRows(const schema::GenerateRequest& request, const RequestContext& context);

  std::span<const ColumnRef> kept_columns() const { return kept_.fields().columns; }
  void Add(const Generation& generation, std::vector<std::string> kept);
  void Finish();

 private:
  // A kept column keeps its name, and one of ours gives way.
  std::string OwnName(std::string name) const;

  const RequestContext& context_;
  KeptColumns kept_;
  std::unique_ptr<AtomicFile> file_;
  bool is_csv_ = false;
};

}  // namespace paddle_lite
