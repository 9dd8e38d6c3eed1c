"""Schemas, tools and reasoning in the package."""

import json

import pytest

import paddle_lite
from chat_models import END, QUESTION, WEATHER, WEATHER_TOOL, Weather, check_weather, id_of
from programs import DECODER

CALLING = {"tools": [WEATHER_TOOL], "tool_choice": "weather"}


@pytest.fixture(scope="module")
def model(byte_model):
    return paddle_lite.load(byte_model)


def test_a_schema_may_be_given_in_any_form(model, tmp_path):
    path = tmp_path / "schema.json"
    path.write_text(json.dumps(WEATHER), encoding="utf-8-sig")
    forms = [WEATHER, Weather, json.dumps(WEATHER), path, str(path)]
    [text] = {model.generate(QUESTION, json_schema=form) for form in forms}
    check_weather(text)
    assert "".join(model.stream(QUESTION, json_schema=Weather)) == text
    with pytest.raises(paddle_lite.Error, match=r"absent\.json"):
        model.generate(QUESTION, json_schema="absent.json")
    with pytest.raises(paddle_lite.Error, match="json_schema: expected JSON"):
        model.generate(QUESTION, json_schema="{type: object}")


def test_a_call_and_its_result_go_round(model):
    tools = [{"name": "weather", "parameters": Weather}]
    answer = model.generate(QUESTION, tools=tools, tool_choice="required")
    [call] = answer.tool_calls
    assert (answer, call.name, answer.details["finish_reason"]) == ("", "weather", "tool_calls")
    Weather(**call.arguments)
    result = {"role": "tool", "tool_call_id": call.id, "content": "It rains."}
    last = model.generate([*QUESTION, answer.message, result], tools=tools)
    added = last.details["prompt_tokens"] - answer.details["prompt_tokens"]
    assert added > len(json.dumps(call.arguments) + "It rains.")


def test_a_call_that_was_cut_is_not_offered(model):
    length = len(model.generate(QUESTION, **CALLING).details["ids"])
    with pytest.warns(UserWarning, match="was cut"):
        cut = model.generate(QUESTION, max_length=length - 30, **CALLING)
    assert (len(cut.details["tool_calls"]), cut.tool_calls) == (1, [])


def test_a_stream_of_parts_adds_up_to_the_answer(thinker):
    model = paddle_lite.load(thinker)
    options = {"seed": 1, "temperature": 1, "logit_bias": {id_of("a"): 2}}
    whole = model.generate(QUESTION, **options, **CALLING)
    *pieces, call = model.stream(QUESTION, parts=True, **options, **CALLING)
    assert "".join(piece.text for piece in pieces) == whole.reasoning != ""
    assert [call] == whole.tool_calls
    assert whole.message["reasoning_content"] == whole.reasoning
    check_weather("".join(model.stream(QUESTION, json_schema=Weather, **options)))
    with pytest.raises(TypeError, match="parts=True"):
        next(model.stream(QUESTION, **CALLING))


def test_a_schema_with_a_long_list_is_read(model):
    schema = {"const": True, "examples": [{}] * 100_000}
    assert model.generate(QUESTION, json_schema=schema) == "true"


def test_an_answer_after_reasoning_keeps_the_line_breaks_of_its_constraint(thinker):
    model = paddle_lite.load(thinker)
    options = {"seed": 1, "temperature": 1, "count": 8}
    assert set(model.generate(QUESTION, choices=["\nb"], **options)) == {"\nb"}
    assert {len(text) for text in model.generate(QUESTION, regex="[\\nb]{3}", **options)} == {3}


def test_no_stop_string_ends_the_reasoning_before_a_constrained_answer(thinker):
    options = {"stop": ["<|im_start|>"], "logit_bias": {1: 50}, "max_length": 4}
    with pytest.warns(UserWarning, match="was cut"):
        text = paddle_lite.load(thinker).generate(QUESTION, choices=["yes"], **options)
    assert text.details["finish_reason"] == "max_length"


def test_a_constraint_that_gets_stuck_fails_only_its_own_text():
    model = paddle_lite.load(DECODER)
    options = {"temperature": 0, "regex": "[ab]{40}"}
    other = model.stream("a", **options)
    first = next(other)
    with pytest.raises(paddle_lite.Error, match="has no token"):
        model.generate("a", choices=["☃"])
    assert len(first + "".join(other)) == 40


def test_a_prompt_may_be_token_ids(model):
    options = {"logit_bias": {END: -100}, "max_length": 4}
    text = model.generate(prompt_ids=[id_of("h"), id_of("i")], **options)
    assert text == model.generate("hi", **options) != "hi"
