// The module paddle_lite._native. Each call into the library releases the GIL, and each class is as
// safe for threads as the C++ class is: the Python code above does the locking.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "paddle_lite/paddle_lite.h"

namespace paddle_lite::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <typename Number>
using FlatArray = nb::ndarray<const Number, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// A column's name, its values, and the number of its rows.
using NamedColumn =
    std::tuple<std::string,
               std::variant<std::vector<std::string>, FlatArray<float>, FlatArray<double>,
                            FlatArray<int64_t>, FlatArray<uint8_t>>,
               int64_t>;

// The result views `columns`.
std::vector<Input> ViewAsInputs(const std::vector<NamedColumn>& columns);
void BindModel(nb::module_& module);
void BindPrediction(nb::module_& module);
void BindSearch(nb::module_& module);
void BindGeneration(nb::module_& module);
void BindRequests(nb::module_& module);

}  // namespace paddle_lite::python
