// The interpreter of chat templates. tests/published compares it with transformers on real ones.

#include <gmock/gmock.h>

#include <string>
#include <utility>

#include "paddle_lite/text/jinja/printing.h"
#include "paddle_lite/text/jinja/template.h"
#include "tests/math/error_of.h"

namespace paddle_lite {
namespace {

jinja::TracedText RenderJinja(const std::string& source) {
  const jinja::Value variables = jinja::ValueOfJson(
      R"({"s": " a<b>c ", "d": {"z": 1, "items": [2.0, null, true], "é": "it's\n"}})", 0);
  return jinja::Template(source).Render(variables.dict(), 1'000'000);
}

std::string RepeatedText(const std::string& text, int count) {
  std::string repeated;
  for (int i = 0; i < count; ++i) repeated += text;
  return repeated;
}

TEST(JinjaTest, RendersAsJinjaDoes) {
  for (const auto& [source, expected] : std::initializer_list<std::pair<const char*, const char*>>{
           {"a\r\n  {% if 1 %}\n  b\n  {#- c #}\n  {%+ endif +%}\n {{- 1 -}} d\n", "a\n  b  1d"},
           {"{% raw %}{{ a }}{% endraw %}\n{{ {'a': {'b': 1}}}}", "{{ a }}{'a': {'b': 1}}"},
           {R"({{ 'a' "\u00e9\x41\101\q" }})", R"(aéAA\q)"},
           {"{{ 7 // -2, 7 % -2, 2 ** 3 * 2, 1 / 4, 1e16, -1 | abs }}",
            "(-4, -1, 16, 0.25, 1e+16, 1)"},
           {"{{ 1 < 2 < 2, 'b' not in s, 0 or 'x', not 1 == 2, 1 ~ 2 * 3 }}",
            "(False, False, 'x', True, '16')"},
           {"{{ d }}", R"({'z': 1, 'items': [2.0, None, True], 'é': "it's\n"})"},
           {"{{ d | tojson }}", R"({"z": 1, "items": [2.0, null, true], "é": "it's\n"})"},
           {"{{ {'b': [], 'é': [1]} | tojson(true, 1) }}",
            "{\n \"b\": [],\n \"\\u00e9\": [\n  1\n ]\n}"},
           {"{{ d.items is callable, d['items'][-1], d.no is defined, no | length }}{{ no }}",
            "(True, True, False, 0)"},
           {"{{ 'héllo'[1:3], 'héllo'[::-2], [1, 2, 3][-5:-1], 'é'[0] }}",
            "('él', 'olh', [1, 2], 'é')"},
           {"{{ ' a b  c'.split(None, 1), 'a,b,c'.rsplit(',', 1), 'xay'.strip('yx') }}",
            "(['a', 'b  c'], ['a,b', 'c'], 'a')"},
           {"{{ 'éab'.find('b'), 'a-b'.partition('-'), 'a b'.title(), 'ab'.endswith(('x', 'b')) }}",
            "(2, ('a', '-', 'b'), 'A B', True)"},
           {"{{ '%s=%d' % ('a', 1) }} {{ '{}{{{k}'.format(1, k=2) }}", "a=1 1{2"},
           {"{{ [{'k': 'b'}, {'k': 'A'}, {}] | selectattr('k') | map(attribute='k') | sort | join "
            "}}",
            "Ab"},
           {"{{ d | dictsort | map('first') | reject('eq', 'z') | list }}", "['items', 'é']"},
           {"{{ 'a\\nb' | indent(2) }}{{ '3.7' | int }}{{ '' | default('x', true) }}", "a\n  b3x"},
           {"{{ '<' + '>' | safe }}", "&lt;>"},
           {"{% set n = 0 %}{% for i in range(3) %}{% set n = n + 1 %}{{ n }}{% endfor %}{{ n }}",
            "1110"},
           {"{% set n = namespace(a='') %}{% for k, v in {'a': 1, 'b': 2}.items() %}{% set n.a = "
            "n.a ~ k ~ v %}{% endfor %}{{ n.a }}",
            "a1b2"},
           {"{% for i in range(9) if i is odd %}{% if i == 3 %}{% continue %}{% elif i == 7 %}{% "
            "break %}{% endif %}{{ loop.index }}{{ loop.nextitem }}{% endfor %}",
            "1337"},
           {"{% for i in no %}a{% else %}b{% endfor %}", "b"},
           {"{% macro f(n, sign='*') %}{{ f(n - 1) if n }}{{ sign }}{% endmacro %}{{ f(2, "
            "sign='!') }}",
            "**!"},
           {"{% macro f() %}[{{ caller(1) }}]{% endmacro %}{% call(x) f() %}{{ x }}{% endcall %}",
            "[1]"},
           {"{% set a | upper %}a{% endset %}{% filter trim %} {{ a }} {% endfilter %}", "A"},
           {"{% with a = 1 %}{% generation %}{{ a }}{% endgeneration %}{% endwith %}{{ a }}", "1"},
           {"{{ dict({'a': 1}, **{'b': range(*[1, 3]) | list}) }}", "{'a': 1, 'b': [1, 2]}"},
           {"{{ strftime_now('%Y-%m-%d') | length }}", "10"}}) {
    EXPECT_EQ(RenderJinja(source).view(), expected) << source;
  }
}

TEST(JinjaTest, EachByteKeepsItsOrigin) {
  for (const auto& [expression, expected] :
       {std::pair{"'<' + s | trim + '>'", "<(a<b>c)>"},
        {"('x' ~ s).split('<') | join('-')", "x( a)-(b>c )"},
        {"(s + 'x').replace('b', 'y').upper()[2:]", "(<)Y(>C )X"},
        {"('x' + s)[::-1]", "( c>b<a )x"},
        {"('x' + s + '\"') | tojson", R"((")x( a<b>c )\"("))"},
        {"'[%s]' % s ~ '{}.'.format(1)", "[( a<b>c )](1)."},
        {"d | first", "(z)"},
        {"dict(**d) | first", "(z)"}}) {
    const jinja::TracedText text = RenderJinja(std::string("{{ ") + expression + " }}");
    std::string shown;  // What the template did not spell out is in brackets.
    for (const auto& [begin, end, origin] : text.runs()) {
      const std::string run(text.view().substr(begin, end - begin));
      shown += origin == jinja::kFromTemplate ? run : "(" + run + ")";
    }
    EXPECT_EQ(shown, expected) << expression;
  }
}

TEST(JinjaTest, FaultsNameTheirLine) {
  for (const auto& [source, message] :
       {std::pair{"\n{% include 'a' %}", "line 2: the statement 'include' is not supported"},
        {"\n\n{{ 1 | wordwrap }}", "line 3: the filter 'wordwrap' is not supported"},
        {"{{ s.zfill(1) }}", "line 1: zfill() is not supported"},
        {"{% if 1 %}", "expected endif, got the end"},
        {"{{ 'a }}", "the string is not closed"},
        {"{% break %}", "outside a loop"},
        {"{{ no.a }}", "the undefined 'no' has no 'a'"},
        {"{{ s.__class__() }}", "the undefined '__class__'"},
        {"{{ [].append(1) }}", "the undefined 'append'"},
        {"{{ 'a' + 1 }}", "+ cannot be applied to a string and an integer"},
        {"{{ 2 ** 64 }}", "64 bits"},
        {"\n{{ raise_exception('No ' ~ 1) }}", "line 2: No 1"}}) {
    EXPECT_THAT(ErrorOf([text = source] { RenderJinja(text); }), testing::HasSubstr(message));
  }
}

TEST(JinjaTest, WorkIsBounded) {
  const std::string loop = "{% set n = namespace(a='a') %}{% for i in range(60) %}";
  for (const auto& [source, message] : std::initializer_list<std::pair<std::string, const char*>>{
           {"{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}",
            "steps"},
           {loop + "{% set n.a = n.a + n.a %}{% endfor %}", "steps"},
           {loop + "{% set n.a = [n.a, n.a] %}{% endfor %}{{ n.a }}", "steps"},
           {loop + "{% set n.a = [[n.a]] %}{% endfor %}", "nested at most 64 deep"},
           {"{{ 'a' * 1000 * 20000 }}", "16 MiB"},
           {"{{ range(100001) }}", "100000 items"},
           {"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "too deep"},
           {"{{ " + RepeatedText("(", 10000) + " }}", "too deep"},
           {"{{ 1" + RepeatedText("+1", 10000) + " }}", "too deep"},
           {RepeatedText("{% if 1 %}", 10000), "too deep"},
           {"{% set n = namespace() %}{% set n.a = n %}{{ n }}", "got a namespace"}}) {
    EXPECT_THAT(ErrorOf([text = source] { RenderJinja(text); }), testing::HasSubstr(message))
        << source.substr(0, 99);
  }
}

}  // namespace
}  // namespace paddle_lite
