#include "paddle_lite/search/vector_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include <unordered_map>

#include "paddle_lite/io/array_file.h"
#include "paddle_lite/io/atomic_file.h"

namespace paddle_lite {
namespace {

enum class NameField : uint8_t { kEndsAtSpace, kEndsAtLineBreak };

// Readers such as Python's split() and splitlines() know all of Unicode's spaces and line breaks,
// and count several control characters among them.
bool EndsField(utf8proc_int32_t code, NameField field) {
  const utf8proc_category_t category = utf8proc_category(code);
  if (category == UTF8PROC_CATEGORY_ZS || code == '\t') return field == NameField::kEndsAtSpace;
  return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL ||
         category == UTF8PROC_CATEGORY_ZP;
}

std::string AsOneField(std::string_view name, NameField field) {
  const std::string_view replacement = field == NameField::kEndsAtSpace ? "_" : " ";
  if (name.empty() && field == NameField::kEndsAtSpace) return std::string(replacement);
  std::string result;
  while (!name.empty()) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t bytes = utf8proc_iterate(
        reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name), &code);
    result += bytes < 0 || EndsField(code, field) ? replacement : name.substr(0, bytes);
    name.remove_prefix(bytes < 0 ? 1 : bytes);
  }
  return result;
}

std::vector<std::string> DistinctFields(const std::vector<std::string>& names, NameField field,
                                        const std::filesystem::path& path, const Notice& notice) {
  std::vector<std::string> fields;
  fields.reserve(names.size());
  for (const std::string& name : names) fields.push_back(AsOneField(name, field));

  // Names that needed no change claim their spelling first, so that looking one up finds its own.
  std::unordered_map<std::string, int64_t> last_number;
  std::vector<size_t> clashing;
  for (const bool is_unchanged : {true, false}) {
    for (size_t i = 0; i < names.size(); ++i) {
      if ((fields[i] == names[i]) == is_unchanged && !last_number.emplace(fields[i], 1).second)
        clashing.push_back(i);
    }
  }
  for (const size_t i : clashing) {
    const std::string base = fields[i];
    while (!last_number.emplace(fields[i], 1).second)
      fields[i] = fmt::format("{}_{}", base, ++last_number[base]);
  }
  if (!clashing.empty()) {
    notice(fmt::format(
        "{}: {} names would be spelled like another, so each gets a number: \"{:.60}\" is written "
        "as \"{:.80}\"",
        path.string(), clashing.size(), names[clashing[0]], fields[clashing[0]]));
  }
  return fields;
}

}  // namespace

void WriteWord2Vec(const std::filesystem::path& path, const NamedVectors& items,
                   const Notice& notice) {
  AtomicFile file(path);
  file.Append(fmt::format("{} {}\n", items.size(), items.width));
  std::span<const float> values = items.values;
  for (const std::string& name :
       DistinctFields(items.names, NameField::kEndsAtSpace, path, notice)) {
    file.Append(fmt::format("{} {}\n", name, fmt::join(values.first(items.width), " ")));
    values = values.subspan(items.width);
  }
  file.Commit();
}

void WriteNpyWithNames(const std::filesystem::path& path, const NamedVectors& items,
                       const Notice& notice) {
  const auto names_path = std::filesystem::path(path).replace_extension(".names.txt");
  AtomicFile names(names_path);
  for (const std::string& name :
       DistinctFields(items.names, NameField::kEndsAtLineBreak, names_path, notice)) {
    names.Append(name + '\n');
  }
  names.Sync();
  WriteNpy(path, {ElementType::kF32,
                  {items.size(), items.width},
                  reinterpret_cast<const char*>(items.values.data())});
  names.Commit();
}

}  // namespace paddle_lite
