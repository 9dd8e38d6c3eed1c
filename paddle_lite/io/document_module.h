// Only stores of documents need SQLite, cmark and libxml2. A module links them, so a program that
// has no store never loads them.
#pragma once

namespace paddle_lite {

// Loads the module, and finds a function of one of its libraries. Throws if there is no module.
void* FindDocumentFunction(const char* name);

}  // namespace paddle_lite

// Stands for such a function: LAZY_FUNCTION(sqlite3_step)(statement).
#define LAZY_FUNCTION(name)                                                              \
  ([] {                                                                                  \
    static const auto kFunction =                                                        \
        reinterpret_cast<decltype(&(name))>(::paddle_lite::FindDocumentFunction(#name)); \
    return kFunction;                                                                    \
  }())
