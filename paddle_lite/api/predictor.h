// Inference on data in memory.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/api/model.h"
#include "paddle_lite/api/pimpl_pointer.h"
#include "paddle_lite/types/inputs.h"
#include "paddle_lite/types/prediction.h"

namespace paddle_lite {

class Answerer;

// Runs inference. Only one thread may use it at a time, but any number of predictors can share a
// model's weights, which they keep alive. A prediction allocates nothing unless its batch is the
// largest so far, it reads lists or windows or tags words, or the caller still has an output of the
// last one.
class Predictor {
 public:
  explicit Predictor(const Model& model, const PredictorOptions& options = {});
  Predictor(Predictor&&) noexcept;
  Predictor& operator=(Predictor&&) noexcept;
  ~Predictor();

  // Runs all the samples as one batch, and returns the first output. The predictor stays usable
  // after an error.
  Output Predict(const Inputs& inputs);
  // The same, but it writes the first output's floats to the start of `buffer`, and returns that
  // part. It throws if they do not fit.
  std::span<float> PredictInto(const Inputs& inputs, std::span<float> buffer);

  // These two are Predict in two halves, for a server: it checks each request's rows alone, and
  // then runs those of many requests together.
  //
  // `json` is an object, as on a line of JSON Lines. It may be a bare value if the model needs one
  // column, or a list of a pair of texts or of the columns that are chosen by position. An image is
  // given in base64, and no file is ever opened. `truncate` overrides the predictor's option.
  EncodedRow Encode(std::string_view json, std::optional<bool> truncate = {}) const;
  // Embeds about `tokens` of the row's unread tokens, which PredictRows then need not. So one long
  // text does not have to hold up a server's other requests.
  void ReadAhead(EncodedRow& row, int64_t tokens);
  Output PredictRows(std::span<const EncodedRow> rows);
  const std::vector<InputColumn>& columns() const;
  // Whether it cuts long texts for an output other than an embedding, as a classifier does.
  bool cuts_texts() const;

  // One sample of the last prediction, as a line of Model::Predict's JSON Lines without its end.
  std::string JsonOf(int64_t sample) const;
  // The outputs of the last prediction.
  const std::vector<Output>& outputs() const;
  Output output(std::string_view layer) const;
  // An entry for each data layer that met unseen values in the last prediction. The first time that
  // a layer does so, the model's RunOptions::on_notice is told too.
  std::span<const UnseenValues> unseen() const;

 private:
  PimplPointer<std::unique_ptr<Answerer>> answerer_;
};

}  // namespace paddle_lite
