// The README.md of an exported folder.
#pragma once

#include <string>

#include "paddle_lite/pretrained/exported_model.h"
#include "paddle_lite/pretrained/folder_files.h"

namespace paddle_lite {

struct ModelCard {
  std::string python;  // The lines that load the folder, and leave one answer in `result`.
  std::string markdown;
};

// `files` are all the others of the folder that is called `name`.
ModelCard MakeModelCard(const ExportedModel& model, const FolderFiles& files,
                        const std::string& name);

}  // namespace paddle_lite
