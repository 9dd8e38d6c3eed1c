// The cells that stand for no value.
#pragma once

#include <string_view>

#include "proto/trainer_config.pb.h"

namespace paddle_lite {

// Whether the text is empty, or a word such as "NA" or "null".
bool IsMissingValue(std::string_view text);

// The same for a target, where `options` may add words or make "NA" a class. "None" is more likely
// the name of a class than a missing label.
bool IsMissingTarget(std::string_view text, bool is_label, const DataConfig& options);

// Whether the text is what programs write where a number or a date is missing, though it could be
// a category's name: "-", "inf", "#DIV/0!" or "0000-00-00".
bool IsPlaceholder(std::string_view text);

}  // namespace paddle_lite
