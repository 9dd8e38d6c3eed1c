// The filters, tests, methods and functions that a template can name. Each of the calls throws if
// it does not know the name.
#pragma once

#include <string_view>

#include "paddle_lite/text/jinja/value.h"

namespace paddle_lite::jinja {

Value ApplyFilter(std::string_view name, const Value& subject, const Arguments& arguments);
bool ApplyTest(std::string_view name, const Value& subject, const Arguments& arguments);

// Whether Python has the method, even if it is not supported here.
bool HasMethod(const Value& object, std::string_view name);
bool IsGlobalFunction(std::string_view name);
// Of namespace(), this gives the members as a dict.
Value CallBuiltin(const Builtin& builtin, const Arguments& arguments);

}  // namespace paddle_lite::jinja
