// Writing named vectors for other programs to read.
#pragma once

#include <filesystem>

#include "paddle_lite/data/rows/row_reader.h"
#include "paddle_lite/search/vector_set.h"

namespace paddle_lite {

// In both formats, each name is one field and differs from all the others. Characters that would
// end the field are replaced, and a name that then equals another gets a number, with a notice.

// word2vec's text format: a line for each item, with its name and its values between spaces.
void WriteWord2Vec(const std::filesystem::path& path, const NamedVectors& items,
                   const Notice& notice);
// The vectors as x.npy, and their names, one on each line, as x.names.txt.
void WriteNpyWithNames(const std::filesystem::path& path, const NamedVectors& items,
                       const Notice& notice);

}  // namespace paddle_lite
