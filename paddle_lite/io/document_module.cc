#include "paddle_lite/io/document_module.h"

#include "base/module.h"

namespace paddle_lite {

void* FindDocumentFunction(const char* name) {
  return OpenModule({.file = "libpaddle_lite_documents.so",
                     .entry = name,
                     .name = "module for documents",
                     .purpose = "use a store",
                     .requirement = "it where the program finds its shared libraries",
                     .uses_library = false});
}

}  // namespace paddle_lite
