#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace paddle_lite {

// Lays out rows as aligned columns, with control characters escaped. `right_aligned` lists the
// columns that hold numbers.
std::string FormatTable(std::vector<std::vector<std::string>> rows,
                        const std::vector<size_t>& right_aligned = {});

}  // namespace paddle_lite
