// Settings that affect the whole process, and not just one model.
#pragma once

#include <filesystem>

namespace paddle_lite {

// Registers the layers of a shared library, which stays loaded. Call it before other threads use
// paddle_lite.
void LoadPlugin(const std::filesystem::path& path);

// Very large matrix multiplications use OpenBLAS, which paddle_lite sets to one thread for the
// whole process. With false, paddle_lite's own kernels do them, and OpenBLAS is never called.
void UseOpenBlas(bool use);

}  // namespace paddle_lite
