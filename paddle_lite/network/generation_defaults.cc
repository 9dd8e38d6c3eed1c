#include "paddle_lite/network/generation_defaults.h"
#include <array>
#include "base/check.h"
#include "paddle_lite/requests/message_json.h"
#include "paddle_lite/requests/option.h"

namespace paddle_lite {

schema::GenerateRequest GenerationDefaults(const GenerationConfig& generation,
                                           const SamplingIdConfig& sampler) {
  schema::GenerateRequest defaults;
  for (const RequestOption& option : RequestOption::AllOf(*defaults.GetDescriptor())) {
    for (const auto* block : std::array<const RequestOption::Message*, 2>{&generation, &sampler}) {
      const auto* field = block->GetDescriptor()->FindFieldByName(option.name());
      if (field != nullptr && !option.rules().json())
        option.Set(ValueToJson(*block, field), defaults);
    }
  }
  // A config holds a schema as its text, and not as a JSON string.
  defaults.set_json_schema(generation.json_schema());
  return defaults;
}

void SetGenerateOption(std::string_view name, const nlohmann::json& value,
                       schema::GenerateRequest& request) {
  const auto option = RequestOption::Find(*request.GetDescriptor(), name);
  if (!option) Fail("generate has no option \"{}\"", name);
  option->Set(value, request);
}

}  // namespace paddle_lite
