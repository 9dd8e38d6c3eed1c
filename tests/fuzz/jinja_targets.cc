// The interpreter of chat templates.
#include <cstdlib>

#include "paddle_lite/io/text.h"
#include "paddle_lite/text/jinja/printing.h"
#include "paddle_lite/text/jinja/template.h"
#include "tests/fuzz/target.h"

namespace paddle_lite {
namespace {

// Aborts if the text is not UTF-8, or if the template passes for the author of a variable's text.
void FuzzJinja(std::string_view bytes) {
  static const jinja::Value kVariables = jinja::ValueOfJson(
      R"({"messages": [{"role": "user", "content": " é☃\n"}, {"role": "assistant", "content": "",
          "tool_calls": [{"function": {"name": "f", "arguments": {"a": [1.5, null, true]}}}]}]})",
      0);
  const jinja::TracedText text = jinja::Template(bytes).Render(kVariables.dict(), 20'000);
  if (!IsValidUtf8(text.view())) std::abort();
  const bool may_spell_it =
      bytes.find("☃") != std::string::npos || bytes.find('\\') != std::string::npos;
  for (size_t at = 0; !may_spell_it && (at = text.view().find("☃", at)) != std::string::npos;
       ++at) {
    if (text.OriginAt(at) == jinja::kFromTemplate) std::abort();
  }
}

std::vector<std::string> JinjaSeeds() {
  return {
      R"({%- set n = namespace(a='') %}{% for m in messages[::-1] if m.role is string %}
  {% set n.a = n.a ~ m.content.strip().split('é')[-1] | upper %}{{ loop.index0 }}{% if loop.last %}{% break %}{% endif %}
{% else %}{# none #}{% endfor -%} {{ n.a | replace('', '-', 2) | indent(2) }})",
      R"({% macro f(x, y=2) %}{{ x | tojson(indent=y) }}{{ caller() if caller }}{% endmacro %}
{% call f(messages) %}{{ '%s {}' % (1.5e3 // 2,) }}{% endcall %}{% raw %}{{{% endraw %})",
      R"({% set a | trim %}{{ messages | selectattr('role', 'eq', 'user') | map(attribute='content') | join }}{% endset %}
{% with b = {'k': a.rsplit(None, 1), 1: range(*[3]), 2: dict(**messages[0])} %}{{ b.items() | list, '{0}\x41'.format(a) }}{% endwith %})",
      R"({% filter title %}{% for k, v in messages[1] | dictsort %}{{ k[1:3] in ['a'] or -7 % 2 ** 3 < v | length }}
{{ k.rfind('o', 1), k.rpartition('o'), k.splitlines() | sort | unique | first, '1.5' | float | round }}{% endfor %}{% endfilter %})"};
}

FUZZ_TARGET(jinja, FuzzJinja, JinjaSeeds);

}  // namespace
}  // namespace paddle_lite
