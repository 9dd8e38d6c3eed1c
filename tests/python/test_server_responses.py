"""The Responses API, through OpenAI's client."""

import openai
import pytest
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter

from chat_models import END, QUESTION, WEATHER_TOOL, Weather, check_weather, id_of
from programs import Server

DEFAULTS = {"model": "any", "input": QUESTION[0]["content"], "temperature": 0}
TOOLS = [{"type": "function", **WEATHER_TOOL["function"]}]
CALLING = {"tools": TOOLS, "tool_choice": {"type": "function", "name": "weather"}}
TALKING = {"max_output_tokens": 8, "extra_body": {"logit_bias": {END: -100}}}


@pytest.fixture(scope="module")
def client(chat_server):
    return chat_server.client()


def create(client, **options):
    response = client.responses.create(**DEFAULTS | options)
    Response.model_validate(response.to_dict())
    return response


def chat(client, messages, **options):
    return client.chat.completions.create(model="a", messages=messages, temperature=0, **options)


def contents_of(items):
    return [item.model_dump(exclude={"id", "call_id"}, exclude_none=True) for item in items]


def test_a_response_is_a_chat(client):
    response = create(client, instructions="Be brief.", **TALKING)
    messages = [{"role": "system", "content": "Be brief."}, *QUESTION]
    expected = chat(client, messages, max_tokens=8, logit_bias={END: -100})
    assert response.output_text == expected.choices[0].message.content != ""
    assert response.usage.total_tokens == expected.usage.total_tokens
    assert (response.status, response.output[0].status) == ("incomplete", "incomplete")
    assert response.incomplete_details.reason == "max_output_tokens"
    assert response.instructions == "Be brief."


def test_parse_gives_the_object(client):
    response = client.responses.parse(text_format=Weather, **DEFAULTS)
    assert (response.status, response.incomplete_details) == ("completed", None)
    assert response.output_parsed == check_weather(response.output_text)
    with client.responses.stream(text_format=Weather, **DEFAULTS) as events:
        assert events.get_final_response().output_parsed == response.output_parsed


def test_a_call_and_its_output_give_the_prompt_of_a_chat(client):
    [call] = create(client, **CALLING).output
    check_weather(call.arguments)
    output = {"type": "function_call_output", "call_id": call.call_id, "output": "It rains."}
    asked = {"role": "user", "content": [{"type": "input_text", "text": QUESTION[0]["content"]}]}
    response = create(client, input=[asked, call, output], tools=TOOLS, **TALKING)

    function = {"name": "weather", "arguments": call.arguments}
    messages = [
        *QUESTION,
        {"role": "assistant", "tool_calls": [{"id": call.call_id, "function": function}]},
        {"role": "tool", "tool_call_id": call.call_id, "content": "It rains."},
    ]
    expected = chat(client, messages, tools=[WEATHER_TOOL], max_tokens=8, logit_bias={END: -100})
    assert response.usage.input_tokens == expected.usage.prompt_tokens
    assert response.output_text == expected.choices[0].message.content


def check_stream(client, options):
    """Gives the final response, once the events have added up to it."""
    events = list(client.responses.create(stream=True, **DEFAULTS | options))
    for number, event in enumerate(events):
        TypeAdapter(ResponseStreamEvent).validate_python(event.to_dict())
        assert event.sequence_number == number
    response = events[-1].response
    assert (events[0].type, events[-1].type) == ("response.created", f"response.{response.status}")
    assert [e.item for e in events if e.type == "response.output_item.done"] == response.output
    for item in response.output:
        pieces = [e.delta for e in events if e.type.endswith(".delta") and e.item_id == item.id]
        whole = item.arguments if item.type == "function_call" else item.content[0].text
        assert "".join(pieces) == whole
    assert contents_of(response.output) == contents_of(create(client, **options).output)
    with client.responses.stream(**DEFAULTS | options) as helper:
        assert [event.type for event in helper] == [event.type for event in events]
    return response


@pytest.mark.parametrize("options", [{}, TALKING, CALLING], ids=["empty", "text", "call"])
def test_a_stream_adds_up_to_the_response(client, options):
    assert len(check_stream(client, options).output) == 1


def test_events_have_their_names(chat_server):
    text = chat_server.call("/v1/responses", {"input": "a", "stream": True}).text
    assert text.startswith('event: response.created\ndata: {"type":"response.created"')


def test_reasoning_is_an_item_and_may_come_back(thinker):
    body = {"seed": 1, "logit_bias": {id_of("a"): 2}}
    with Server(thinker) as server:
        client = server.client()
        response = check_stream(client, CALLING | {"temperature": 1, "extra_body": body})
        reasoning, call = response.output
        text = reasoning.content[0].text
        assert (reasoning.type, call.type) == ("reasoning", "function_call")
        assert response.usage.output_tokens_details.reasoning_tokens == len(text.encode()) > 0

        def count_tokens(*items):
            items = [*QUESTION, *items, {"role": "assistant", "content": "Fine."}, *QUESTION]
            return create(client, input=items, max_output_tokens=1).usage.input_tokens

        marks = 5  # Two tags, and three line breaks more than one.
        assert count_tokens(reasoning) - count_tokens() == len(text.encode()) + marks + 1


@pytest.mark.parametrize(
    ("options", "parameter", "words"),
    [
        ({"previous_response_id": "resp_1"}, "previous_response_id", "stores no responses"),
        ({"conversation": "conv_1"}, "conversation", "stores no responses"),
        ({"input": [{"type": "item_reference", "id": "a"}]}, "input[0].type", "stores no"),
        ({"background": True}, "background", "cannot honour"),
        ({"tools": [{"type": "web_search"}]}, "tools[0].type", "web_search"),
        ({"input": [{"role": "robot", "content": "a"}]}, "input", "robot"),
        (
            {"input": [{"role": "user", "content": [{"type": "input_image"}]}]},
            "input[0].content[0].type",
            "input_image",
        ),
        (
            {"text": {"format": {"type": "json_schema", "schema": {"$dynamicRef": "#a"}}}},
            "text.format",
            "dynamicRef",
        ),
        ({"input": "a" * 5000}, "input", "context holds"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(client, options, parameter, words):
    with pytest.raises(openai.BadRequestError, match=words) as caught:
        create(client, **options)
    assert caught.value.param == parameter


def test_values_that_change_nothing_are_accepted(client):
    options = {"store": True, "include": ["reasoning.encrypted_content"], "truncation": "disabled"}
    options |= {"metadata": {"a": "b"}, "reasoning": {"effort": "low", "summary": "auto"}}
    assert create(client, **TALKING, **options).output_text == create(client, **TALKING).output_text
