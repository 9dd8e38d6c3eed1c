"""A slip in a schema, a tool or a list of choices is understood or refused, and never ignored."""

import dataclasses
import enum
import json
import re
import subprocess

import pytest

import paddle_lite
from chat_models import QUESTION, WEATHER, WEATHER_TOOL, Weather, check_weather, write_byte_model
from programs import TRAINER, generate, trainer
from test_check_constraint import LANGUAGE_MODEL, judge

NAMED = {"name": "weather", "strict": True, "schema": WEATHER}


@pytest.fixture(scope="module")
def model(byte_model):
    return paddle_lite.load(byte_model)


def run(*arguments, rows=()):
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    return subprocess.run([TRAINER, *arguments], input=lines, capture_output=True, text=True)


def refusal(folder, *flags, rows=()):
    done = run("generate", f"--model={folder}", *flags, rows=rows)
    assert done.returncode == 1
    return done.stderr


def object_of(properties, **keywords):
    return {"type": "object", "properties": properties, "required": list(properties)} | keywords


@pytest.mark.parametrize(
    "wrapper",
    [
        NAMED,
        {"type": "json_schema", "json_schema": NAMED},
        {"type": "json_schema", **NAMED},
        {"name": "weather", "description": "Tells it.", "parameters": WEATHER},
        WEATHER_TOOL,
    ],
)
def test_a_wrapped_schema_holds(model, byte_model, wrapper):
    text = model.generate(QUESTION, json_schema=wrapper)
    check_weather(text)
    assert judge(byte_model, f"--json_schema={json.dumps(wrapper)}", [text, "1"]) == [True, False]


def test_only_a_wrapper_is_unwrapped_and_references_start_inside_it(model):
    inner = {"$ref": "#/$defs/a", "$defs": {"a": {"const": 1}}}
    assert model.generate(QUESTION, json_schema={"schema": inner}) == "1"
    assert model.generate(QUESTION, json_schema={"const": 2, "schema": inner}) == "2"


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"name": "string", "year": "integer"}, '"properties": {"name": {"type": "string"}}'),
        ({"title": "string", "year": "integer"}, '"year" is no keyword'),
        ({"description": {"type": "string"}}, '"description" is no keyword'),
        ({"propertes": {}}, '#/propertes: unknown keyword "propertes"; did you mean "properties"?'),
        ({"type": "object", "requried": ["a"]}, 'did you mean "required"?'),
        (object_of({"a": {"maxlength": 1}}), "#/properties/a/maxlength: unknown keyword"),
        ({"items": {"max_length": 1}}, 'did you mean "maxLength"?'),
        (
            object_of({"name": {}}, required=["nmae"], additionalProperties=False),
            '#: "nmae" is required, but additionalProperties forbids it; did you mean "name"?',
        ),
        (
            object_of({"a": object_of({"b": {"type": "string", "enum": [1]}})}),
            "#/properties/a/properties/b: no value fits",
        ),
        (object_of({"a": False}), '"a" is required, but its schema is false'),
    ],
)
def test_a_faulty_schema_is_refused_with_its_cause(model, schema, message):
    with pytest.raises(paddle_lite.Error, match=re.escape(message)):
        model.generate(QUESTION, json_schema=schema)


def test_other_unknown_keywords_are_ignored(model, byte_model):
    schema = {"const": 1, "item": {}, "max": 0, "requires": "a", "$defs": {"a": {"maxlength": 1}}}
    assert model.generate(QUESTION, json_schema=schema) == "1"
    assert judge(byte_model, '--json_schema={"title": "A", "x-a": 1}', ["1"]) == [True]
    assert judge(byte_model, '--json_schema={"type": "string", "maxlength": 1}', ['"ab"']) == [True]


def test_properties_without_a_type_are_generated_as_an_object(model, byte_model):
    schema = {"properties": {"a": {"const": 1}}, "required": ["a"]}
    texts = model.generate(QUESTION, json_schema=schema, temperature=2, count=8)
    assert [json.loads(text) for text in texts] == 8 * [{"a": 1}]
    assert judge(byte_model, f"--json_schema={json.dumps(schema)}", ["1"]) == [True]


def test_a_schema_may_be_nested_deeper_than_other_json(model):
    schema = {"const": 1}
    for _ in range(63):
        schema = object_of({"a": schema})
    assert model.generate(QUESTION, json_schema=schema, max_length=900).count("{") == 63
    with pytest.raises(paddle_lite.Error, match="at most 128 deep"):
        model.generate(QUESTION, json_schema=object_of({"a": schema}))


@pytest.mark.parametrize(
    "tools",
    [
        [{"name": "weather", "input_schema": WEATHER}],
        {"tools": [{"name": "weather", "inputSchema": WEATHER}]},
        WEATHER_TOOL,
    ],
)
def test_tools_may_have_other_forms(model, tools):
    [call] = model.generate(QUESTION, tools=tools, tool_choice="required").tool_calls
    Weather(**call.arguments)


def test_a_template_sees_parameters_and_the_arguments_of_both_request_and_row(tmp_path):
    template = """{% for message in messages %}{{ message.content }}<|im_end|>{% endfor %}
    {%- for tool in tools or [] %}{{ tool.function.name }}{% endfor %}
    {%- if a is defined %}
      {{- raise_exception("got " ~ a ~ b ~ tools[0].function.parameters.type) }}
    {%- endif %}"""
    folder = write_byte_model(tmp_path / "model", template)
    tools = [{"name": "f", "input_schema": {"type": "object"}}]
    row = {"prompt": "a", "tools": tools, "template_args": {"b": 3}}
    flags = ["--input=-", '--template_args={"a": 1, "b": 2}']
    assert "got 13object" in refusal(folder, *flags, rows=[row])


@pytest.mark.parametrize(
    ("tool", "message"),
    [
        ({"name": "f", "paramters": WEATHER}, '"paramters"; did you mean "parameters"?'),
        ({"function": {"name": "f", "params": WEATHER}}, 'did you mean "parameters"?'),
        ({"function": {"name": "f"}, "parameters": WEATHER}, 'belongs inside "function"'),
        ({"name": "f", "parameters": {"city": {"type": "string"}}}, '"city" is no keyword'),
    ],
)
def test_parameters_are_never_overlooked(model, tool, message):
    with pytest.raises(paddle_lite.Error, match=re.escape(message)):
        model.generate(QUESTION, tools=[tool])


def test_choices_are_read_strictly(model, byte_model):
    assert judge(byte_model, "--choices=[1, 2.50]", ["1", "2.50", "[1"]) == [True, True, False]
    assert model.generate(QUESTION, choices=[7]) == "7"
    for text in ["['a','b']", "[[1]]", "[]", ""]:
        assert "--choices should be" in refusal(byte_model, f"--choices={text}")
    with pytest.raises(paddle_lite.Error, match="at least one"):
        model.generate(QUESTION, choices=[])


def test_check_judges_completions_by_the_kept_schema(trained):
    config = LANGUAGE_MODEL.replace("INPUT", "subwords { vocab_size: 300 }")
    wrapper = json.dumps({"name": "n", "schema": object_of({"a": {"type": "integer"}})})
    tuned = trained(config, "text\n" + 20 * "a b c\n", f"--json_schema={wrapper}")
    rows = [{"prompt": "p", "completion": text} for text in ['{"a": 1}', '{"a": "1"}', '{"a": 1']]
    lines = run("check", f"--model={tuned}", "--input=-", rows=rows).stdout.splitlines()
    assert lines[0].endswith(": accepted")
    assert "rejected at byte 7," in lines[1]
    assert lines[2].endswith("incomplete after byte 7")


def test_a_row_has_its_own_schema(byte_model, tmp_path):
    rows = [{"prompt": "a", "json_schema": {"const": True}}, {"prompt": "a"}]
    flags = ["--input=-", "--choices=x"]
    answers = trainer("generate", f"--model={byte_model}", "--json", *flags, rows=rows)
    assert [text for answer in answers for text in answer["texts"]] == ["true", "x"]
    (tmp_path / "schema.json").write_text("{}")
    row = {"prompt": "a", "json_schema": str(tmp_path / "schema.json")}
    assert "json_schema: expected JSON" in refusal(byte_model, *flags, rows=[row])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"$id": "a://b",\n // Why.\n}', "a comment in line 2"),
        (b'{"required": ["a", ]}', "a trailing comma in line 1"),
        (b"{'type': 'object'}", "a single quote"),
        ("{}".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_file_that_is_nearly_json(byte_model, tmp_path, content, message):
    (tmp_path / "schema.json").write_bytes(content)
    assert message in refusal(byte_model, f"--json_schema={tmp_path}/schema.json")


def test_python_values(model):
    assert model.generate(QUESTION, choices=enum.Enum("Answer", {"YES": "yes"})) == "yes"
    pattern = re.compile("a{9}", re.IGNORECASE)
    texts = model.generate(QUESTION, regex=pattern, temperature=2, count=4)
    assert set("".join(texts)) == {"a", "A"}
    choice = {"type": "function", "function": {"name": "weather"}}
    assert model.generate(QUESTION, tools=[WEATHER_TOOL], tool_choice=choice).tool_calls


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("json_schema", list[Weather]),
        ("json_schema", dataclasses.make_dataclass("Person", ["name"])),
        ("json_schema", {"name": str}),
        ("json_schema", Weather(unit="celsius", city="Rome", days=1)),
        ("tools", [check_weather]),
        ("tools", [Weather]),
    ],
)
def test_other_python_values_name_their_option(model, name, value):
    with pytest.raises(paddle_lite.Error, match=f"{name} should be .* pydantic"):
        model.generate(QUESTION, **{name: value})


def test_python_warns_of_a_cut_text(model):
    with pytest.warns(UserWarning, match="was cut") as caught:
        model.generate(QUESTION, json_schema=Weather, max_length=3)
        list(model.stream(QUESTION, json_schema=Weather, max_length=3))
    assert [warning.filename for warning in caught] == [__file__, __file__]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ({"z": "é", "a": 1}, '{"z": "é", "a": 1}'),
        ([], "[]"),
        ([{"type": "text", "text": "a"}], "a"),
    ],
)
def test_the_result_of_a_tool_may_be_data(byte_model, content, text):
    def answer(result):
        messages = json.dumps([*QUESTION, {"role": "tool", "content": result}])
        return generate(byte_model, f"--messages={messages}", "--logprobs=1")["samples"]

    assert answer(content) == answer(text)


def test_the_server_lists_each_parameter_once(chat_server):
    response = chat_server.call("/v1/chat/completions", {"messages": QUESTION, "qqq": 1})
    names = response.json["error"]["message"].partition("one of: ")[2].split(", ")
    assert len(names) == len(set(names)) > 10
