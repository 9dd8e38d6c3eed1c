#include <algorithm>
#include <filesystem>

#include "base/check.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/requests/option.h"

namespace paddle_lite {

void RequireOutputIsNoInput(const google::protobuf::Message& request) {
  const auto output_option = RequestOption::Find(*request.GetDescriptor(), "output");
  if (!output_option) return;
  const google::protobuf::Message& group = output_option->HolderIn(request);
  const std::string name = group.GetReflection()->GetString(group, &output_option->field());
  if (name.empty()) return;

  const std::string& model = GroupOf<schema::ModelSource>(request).model();
  std::vector<std::string> inputs = {model, GroupOf<schema::ConfigSource>(request).config()};
  std::string list;
  for (const RequestOption& option : RequestOption::AllOf(*request.GetDescriptor())) {
    if (!option.is_data()) continue;
    const google::protobuf::Message& holder = option.HolderIn(request);
    const auto& data = static_cast<const schema::Data&>(
        holder.GetReflection()->GetMessage(holder, &option.field()));
    list += inputs.emplace_back(data.files()) + ',';
  }
  for (const std::string& file : SplitList(list))
    inputs.push_back(file == "-" ? "/dev/stdin" : file);
  // In a list of files, a name with commas is as many parts in a row as the output's name has.
  const auto commas = std::ranges::count(name, ',');
  for (size_t start = 0; commas > 0 && start < list.size(); start = list.find(',', start) + 1) {
    size_t end = start;
    for (int64_t parts = 0; parts <= commas && end < list.size(); ++parts)
      end = list.find(',', end) + 1;
    inputs.push_back(list.substr(start, end - 1 - start));
  }
  for (const std::string& input : inputs) {
    std::error_code missing;
    Require(!std::filesystem::equivalent(input, name, missing),
            "{}: --output would replace a file that this command reads", name);
  }
  // Even a new model.safetensors there would hide a published model's shards. Its settings and its
  // vocabulary are .json and .txt files.
  const std::filesystem::path output = std::filesystem::path(".") / name;
  std::error_code missing;
  const bool may_be_of_model =
      output.extension() == ".safetensors" ||
      ((output.extension() == ".json" || output.extension() == ".txt") && exists(output, missing));
  Require(!may_be_of_model || !std::filesystem::equivalent(model, output.parent_path(), missing),
          "{}: --output would lie among the weights of the model that this command reads; choose "
          "another folder",
          name);
}

}  // namespace paddle_lite
