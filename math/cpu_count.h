#pragma once

#include <filesystem>
#include <optional>

namespace paddle_lite {

// The cores that this process may use: those it is allowed on, or fewer if its container has a
// CPU quota. More spinning threads than that would only get the process throttled.
int UsableCpuCount();

// The quota of the control group mounted at `folder`, version 1 or 2, in cores rounded up.
std::optional<int> ReadCpuQuota(const std::filesystem::path& folder);

}  // namespace paddle_lite
