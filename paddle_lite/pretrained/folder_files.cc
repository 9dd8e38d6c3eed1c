#include "paddle_lite/pretrained/folder_files.h"

#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/io/atomic_file.h"
#include "paddle_lite/pretrained/chat_formats.h"

namespace paddle_lite {

void KeepOwnChatFormat(const Node& input, const PublishedSource& source, FolderFiles& files) {
  const SubwordsConfig& subwords = input.config->data().subwords();
  if (!subwords.has_chat_format()) return;
  const std::string own = ToOneLinePrototxt(subwords.chat_format());
  if (own != ToOneLinePrototxt(ChatFormatOfTemplate(source).value_or(ChatFormat())))
    files.texts[kChatFormatFile] = own + '\n';
}

void WriteNewFolder(const std::filesystem::path& folder,
                    const std::function<FolderFiles()>& gather) {
  try {
    // A file left from another model, such as its modules.json, would change what this one does.
    Require(!exists(folder) || (is_directory(folder) && is_empty(folder)),
            "{}: expected a new or empty folder", folder.string());
    FolderFiles files = gather();
    for (const auto& [name, contents] : files.settings)
      files.texts[name] =
          contents.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
    for (const auto& [name, text] : files.texts) {
      create_directories((folder / name).parent_path());
      AtomicFile file(folder / name);
      file.Append(text);
      file.Commit();
    }
    for (const auto& [name, tensors] : files.tensors)
      WriteSafetensors(folder / name, tensors, {{"format", "pt"}});
  } catch (const std::filesystem::filesystem_error& error) {
    Fail("{}: cannot write: {}", folder.string(), error.code().message());
  } catch (const nlohmann::json::exception& error) {
    Fail("the model's copy of its published settings is damaged: {}", error.what());
  }
}

}  // namespace paddle_lite
