#pragma once

#include "paddle_lite/pretrained/exported_model.h"
#include "paddle_lite/pretrained/folder_files.h"

namespace paddle_lite {

// All of an exported folder but the encoder's and the head's weights: the source's settings as
// training left them, the tokenizer or the image preprocessing, and any sentence modules.
FolderFiles GatherSettings(const ExportedModel& model, const Notice& notice);

}  // namespace paddle_lite
