// The files with which sentence-transformers computes the layers that follow a text encoder.
#pragma once

#include "paddle_lite/pretrained/exported_model.h"
#include "paddle_lite/pretrained/folder_files.h"

namespace paddle_lite {

// Adds modules.json and a folder for each module. Throws if a layer has no such module.
void AddModuleFiles(const ExportedModel& model, FolderFiles& files);

// Adds the length limit, lower-casing, the prompts and the similarity function. Without modules,
// transformers ignores these files, but paddle_lite reads them.
void AddSentenceSettings(const ExportedModel& model, int32_t max_length, FolderFiles& files);

}  // namespace paddle_lite
