"""Schemas, tools and reasoning in chats, through OpenAI's client."""

import json

import openai
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from chat_models import (
    CLOCK_TOOL,
    QUESTION,
    WEATHER,
    WEATHER_TOOL,
    Weather,
    check_weather,
    id_of,
)
from programs import Server

DEFAULTS = {"model": "any", "messages": QUESTION, "seed": 1, "temperature": 1}
TOOLS = [CLOCK_TOOL, WEATHER_TOOL]


def format_of(schema):
    return {"type": "json_schema", "json_schema": {"name": "a", "schema": schema}}


def choice_of(name):
    return {"type": "function", "function": {"name": name}}


@pytest.fixture(scope="module")
def chats(chat_server):
    return chat_server.client().chat.completions


def create(chats, **options):
    answer = chats.create(**DEFAULTS | options)
    ChatCompletion.model_validate(answer.to_dict())
    return answer


def stream(chats, **options):
    """The answer that the client puts together from the chunks."""
    with chats.stream(**DEFAULTS | options) as events:
        for event in events:
            if event.type == "chunk":
                ChatCompletionChunk.model_validate(event.chunk.to_dict())
        return events.current_completion_snapshot


def calls_of(choice):
    return [(c.id, c.function.name, c.function.arguments) for c in choice.message.tool_calls or []]


def test_an_answer_fits_its_schema_in_the_order_of_the_properties(chats):
    for choice in create(chats, response_format=format_of(WEATHER), n=4).choices:
        assert choice.finish_reason == "stop"
        check_weather(choice.message.content)
    parsed = chats.parse(response_format=Weather, **DEFAULTS).choices[0].message.parsed
    assert isinstance(parsed, Weather)
    with chats.stream(response_format=Weather, **DEFAULTS) as events:
        assert events.get_final_completion().choices[0].message.parsed == parsed


def test_an_answer_that_is_cut_says_so(chats):
    with pytest.raises(openai.LengthFinishReasonError):
        chats.parse(response_format=Weather, max_tokens=5, **DEFAULTS)
    cut = create(chats, tools=TOOLS, tool_choice=choice_of("weather"), max_tokens=60)
    assert cut.choices[0].finish_reason == "length"


@pytest.mark.parametrize("max_tokens", [4, 5])
def test_a_complete_answer_has_all_its_log_probabilities(chats, max_tokens):
    options = {"response_format": format_of({"const": True}), "logprobs": True}
    [choice] = create(chats, max_tokens=max_tokens, **options).choices
    assert [each.token for each in choice.logprobs.content] == list("true")


def test_json_mode_gives_an_object(chats):
    text = create(chats, response_format={"type": "json_object"}).choices[0].message.content
    assert isinstance(json.loads(text), dict)


UNENFORCEABLE = {"$dynamicRef": "#a"}


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"response_format": format_of(UNENFORCEABLE)},
        {"tools": [{"name": "f", "parameters": {"properties": {"a": UNENFORCEABLE}}}]},
    ],
)
def test_a_refused_schema_names_the_parameter_and_the_keyword(chats, options, streams):
    with pytest.raises(openai.BadRequestError, match="dynamicRef") as caught:
        chats.create(stream=streams, **DEFAULTS | options)
    assert caught.value.param == next(iter(options))
    assert caught.value.body["message"].startswith(caught.value.param)


def test_a_call_and_its_result_go_round(chats):
    first = create(chats, tools=TOOLS, tool_choice=choice_of("weather"))
    [choice] = first.choices
    assert (choice.finish_reason, choice.message.content) == ("tool_calls", None)
    [(call_id, name, arguments)] = calls_of(choice)
    assert name == "weather"
    check_weather(arguments)

    result = {"role": "tool", "tool_call_id": call_id, "content": "It rains."}
    messages = [*QUESTION, choice.message, result]
    second = create(
        chats,
        messages=messages,
        tools=TOOLS,
        response_format=format_of(WEATHER),
        tool_choice="none",
    )
    check_weather(second.choices[0].message.content)
    assert second.usage.prompt_tokens > first.usage.prompt_tokens + len(arguments + "It rains.")


def test_parse_reads_the_arguments(chats):
    tools = [openai.pydantic_function_tool(Weather)]
    [call] = (
        chats.parse(tools=tools, tool_choice="required", **DEFAULTS).choices[0].message.tool_calls
    )
    assert isinstance(call.function.parsed_arguments, Weather)


def test_streamed_calls_add_up_to_the_whole_ones(chats):
    # A further call needs both of these tokens, so about one answer in four makes one.
    bias = {id_of("\n"): 40, id_of("<"): 40}
    options = {"tools": TOOLS, "tool_choice": "required", "logit_bias": bias, "n": 24}
    whole = create(chats, max_tokens=300, **options).choices
    streamed = stream(chats, max_tokens=300, **options).choices
    assert list(map(calls_of, streamed)) == list(map(calls_of, whole))
    assert any(len({call_id for call_id, _, _ in calls_of(each)}) > 1 for each in whole)
    for choice in create(chats, parallel_tool_calls=False, **options).choices:
        assert (len(calls_of(choice)), choice.finish_reason) == (1, "tool_calls")


def test_an_answer_may_be_a_call_or_fit_the_format(chats):
    choices = create(chats, tools=TOOLS, response_format=format_of(WEATHER), n=16).choices
    assert {choice.finish_reason for choice in choices} == {"stop", "tool_calls"}
    for choice in choices:
        assert calls_of(choice) or check_weather(choice.message.content)


def test_only_allowed_tools_are_called(chats):
    allowed = {"mode": "required", "tools": [choice_of("clock")]}
    choice = {"type": "allowed_tools", "allowed_tools": allowed}
    for each in create(chats, tools=TOOLS, tool_choice=choice, n=8).choices:
        assert [name for _, name, _ in calls_of(each)] == ["clock"]
    [each] = create(chats, tools=[*TOOLS, choice_of("none")], tool_choice=choice_of("none")).choices
    assert [name for _, name, _ in calls_of(each)] == ["none"]
    with pytest.raises(openai.BadRequestError, match="weather") as caught:
        create(chats, tools=TOOLS, tool_choice=choice_of("whether"))
    assert caught.value.param == "tool_choice"


def test_the_older_form_of_tools_gets_its_own_answers(chats):
    options = {"functions": [WEATHER_TOOL["function"]], "function_call": {"name": "weather"}}
    first = create(chats, **options)
    [choice] = first.choices
    assert (choice.finish_reason, choice.message.tool_calls) == ("function_call", None)
    arguments = choice.message.function_call.arguments
    check_weather(arguments)
    assert stream(chats, **options).choices[0].message.function_call.arguments == arguments
    result = {"role": "function", "name": "weather", "content": "a"}
    second = create(chats, messages=[*QUESTION, choice.message.model_dump(), result], **options)
    assert second.usage.prompt_tokens > first.usage.prompt_tokens + len(arguments)


def test_reasoning_is_apart_from_the_content(thinker):
    options = {"response_format": format_of(WEATHER), "logit_bias": {id_of("a"): 2}}
    with Server(thinker) as server:
        chats = server.client().chat.completions
        whole = create(chats, **options)
        message = whole.choices[0].message
        check_weather(message.content)
        assert "a" in message.reasoning_content and "think>" not in message.reasoning_content
        tokens = whole.usage.completion_tokens_details.reasoning_tokens
        assert tokens == len(message.reasoning_content.encode())
        streamed = stream(chats, **options).choices[0].message
        assert streamed.reasoning_content == message.reasoning_content
        assert streamed.content == message.content
        for switch in [
            {"extra_body": {"chat_template_kwargs": {"enable_thinking": False}}},
            {"reasoning_effort": "none"},
        ]:
            plain = create(chats, **options, **switch).choices[0].message
            assert not hasattr(plain, "reasoning_content")


def test_no_client_can_name_a_file(chat_server, tmp_path):
    """Each file holds a value that would be accepted."""
    schema, tools = tmp_path / "schema.json", tmp_path / "tools.json"
    schema.write_text("{}")
    tools.write_text(json.dumps(TOOLS))
    schema, tools = str(schema), str(tools)
    routes = {
        "/generate": {"messages": QUESTION},
        "/v1/completions": {"prompt": "a"},
        "/v1/chat/completions": {"messages": QUESTION},
        "/v1/responses": {"input": "a"},
    }
    spellings = [
        {"json_schema": schema},
        {"template_args": schema},
        {"chat_template_kwargs": schema},
        {"tools": tools},
        {"functions": tools},
        {"response_format": format_of(schema)},
        {"response_format": {"type": "json_object", "schema": schema}},
        {"text": {"format": {"type": "json_schema", "schema": schema}}},
    ]
    for path, body in routes.items():
        chat_server.ask(path, body)
        for spelling in spellings:
            assert chat_server.call(path, body | spelling).status == 400, (path, spelling)
    row = {"messages": QUESTION, "tools": tools}
    assert chat_server.call("/generate", {"input": [row]}).status == 400
    twice = f'{{"prompt": "a", "json_schema": {{}}, "json_schem\\u0061": {json.dumps(schema)}}}'
    assert chat_server.call("/generate", twice.encode()).status == 400


def test_a_schema_counts_against_the_memory(byte_model):
    def ask(description):
        body = {"prompt": "a", "max_length": 4, "json_schema": {"description": description}}
        return server.call("/generate", body).status

    with Server(byte_model, "--memory_mb=16") as server:
        assert (ask("a"), ask("a" * 500_000)) == (200, 413)
