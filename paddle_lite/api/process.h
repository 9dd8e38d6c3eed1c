// The two things that concern a whole process, and not one model.
#pragma once

#include <filesystem>

namespace paddle_lite {

// Registers the layers of a shared library, which stays loaded. Call it before other threads use
// paddle_lite.
void LoadPlugin(const std::filesystem::path& path);

// Very large products go to OpenBLAS, which is set to one thread for that, in the whole process.
// With false, paddle_lite's own kernels take them, and OpenBLAS is never called.
void UseOpenBlas(bool use);

}  // namespace paddle_lite
