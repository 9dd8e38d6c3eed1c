#include "paddle_lite/config/data_settings.h"

namespace paddle_lite {
namespace {

void MergeReadingOptions(const ConfigFile& config, const std::string& block, const DataConfig& data,
                         DataConfig& options) {
  config.Within(block, "", [&] {
    RequireOption(
        !data.has_separator() ||
            (data.separator().size() == 1 && data.separator().find_first_of("\"\r\n") != 0),
        "separator", "expected one ASCII character as the separator, such as \";\" or \"\\t\"");
    NonNegativeOption("skip_lines", data.skip_lines());
    PositiveOption("buffer_mb", data.buffer_mb());
  });
  options.MergeFrom(data);
}

}  // namespace

ReadOptions ReadingOptions(const ConfigFile& config, DataUse use, const std::string& overrides) {
  DataConfig options;
  MergeReadingOptions(config, "train_data", config.proto().train_data(), options);
  if (use != DataUse::kTrain)
    MergeReadingOptions(config, "test_data", config.proto().test_data(), options);
  if (use >= DataUse::kOther) options.clear_encoding();
  if (use == DataUse::kStandardInput) options.clear_skip_lines();
  const ConfigFile extra("train_data { " + overrides + " }", "data_options");
  MergeReadingOptions(extra, "train_data", extra.proto().train_data(), options);
  if (use == DataUse::kTrain) return {options, options};
  DataConfig given = extra.proto().train_data();
  // What test_data says about its numbers and dates is not to be overruled.
  const DataConfig& test = config.proto().test_data();
  if (use == DataUse::kTest && test.has_decimal_comma())
    given.set_decimal_comma(options.decimal_comma());
  if (use == DataUse::kTest && test.has_date_order()) given.set_date_order(options.date_order());
  return {options, given};
}

int BatchSize(const ConfigFile& config, int requested) {
  Require(requested >= 0, "batch_size should be above 0, got {}", requested);
  if (requested > 0) return requested;
  return config.Within("", "",
                       [&] { return PositiveOption("batch_size", config.proto().batch_size()); });
}

}  // namespace paddle_lite
