// The pieces that drafted configs are written with.
#pragma once

#include <fmt/ranges.h>

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/escape.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/drafting/draft_config.h"

namespace paddle_lite {

// As a string of prototxt. Unlike protobuf's own printer, it leaves UTF-8 readable.
inline std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted +=
        c < ' ' || c == 0x7F ? fmt::format("\\{:03o}", c) : std::string(1, static_cast<char>(c));
  }
  return quoted + '"';
}

// One line.
inline std::string Comment(std::string_view indent, const std::string& text) {
  return fmt::format("{}# {}\n", indent, EscapeControls(text));
}

// The base of a config that is being written for a table.
class Draft {
 protected:
  // The `dropped` columns are not looked at.
  Draft(const DraftRequest& request, const std::vector<std::string>& dropped)
      : options_(request.options),
        files_(request.files),
        table_(ProfileTable(files_, options_.target(), dropped)),
        folder_(request.folder),
        names_({target().name}) {
    reading().MergeFrom(table_.needed_options);
  }

  const ColumnProfile& target() const { return table_.columns[table_.target]; }
  DataConfig& reading() { return files_.options.config; }

  // Gives the sentence as a notice, and adds it to the comments.
  void Tell(const std::string& sentence) {
    comments_ += Comment("", sentence + '.');
    files_.notice(files_.Name() + ": " + sentence);
  }

  // A name for a layer that no other layer has.
  std::string NewName(std::string name) {
    while (!names_.insert(name).second) name += '_';
    return name;
  }

  std::string TrainDataBlock() {
    std::vector<std::string> paths;
    paths.reserve(files_.paths.size());
    for (const std::filesystem::path& path : files_.paths) {
      std::error_code unknown;
      const std::filesystem::path near =
          path.is_absolute() ? path : relative(path, folder_, unknown);
      paths.push_back(near.empty() ? absolute(path).string() : near.string());
    }
    const std::string options(Trim(ToOneLinePrototxt(reading())));
    const std::string path =
        paths.empty() ? "" : " path: " + Quoted(fmt::format("{}", fmt::join(paths, ",")));
    return fmt::format("train_data {{{}{}{} }}\n", path, options.empty() ? "" : " ", options);
  }

  const schema::Drafting& options_;
  DataFiles files_;
  TableProfile table_;
  std::filesystem::path folder_;
  std::set<std::string> names_;  // Of layers.
  std::string comments_;         // The config starts with them.
};

}  // namespace paddle_lite
