"""LangChain, LlamaIndex and instructor, with their defaults, against the server."""

import json

import instructor
import openai
import pytest
import tiktoken
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from llama_index.core.llms import ChatMessage
from llama_index.core.prompts import PromptTemplate
from llama_index.core.tools import FunctionTool
from llama_index.embeddings.openai_like import OpenAILikeEmbedding
from llama_index.llms.openai_like import OpenAILike

from chat_models import END, QUESTION, Weather
from programs import TINY, Server

ASKED = QUESTION[0]["content"]
TEXTS = ["the cat sat", "a dog"]


@pytest.fixture(autouse=True)
def _no_tracing(monkeypatch):
    """Otherwise, a developer's own settings could make LangChain send its runs to a service."""
    for name in ["LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"]:
        monkeypatch.setenv(name, "false")


@pytest.fixture(scope="module")
def embedder():
    with Server(TINY / "bert_sentences") as server:
        yield server


def vectors_of(server, **options):
    data = server.ask("/v1/embeddings", {"input": TEXTS, **options})["data"]
    return [pytest.approx(item["embedding"], abs=1e-6) for item in data]


def langchain_model(server, **options):
    return ChatOpenAI(model="any", base_url=f"{server.url}/v1", api_key="unused", **options)


def llama_index_model(server, **options):
    address = {"model": "any", "api_base": f"{server.url}/v1", "api_key": "unused"}
    return OpenAILike(**address, is_chat_model=True, max_retries=0, **options)


@pytest.mark.parametrize("responses", [False, True], ids=["chat", "responses"])
@pytest.mark.parametrize("options", [{}, {"method": "function_calling"}, {"strict": True}], ids=str)
def test_langchain_gets_structured_output(chat_server, options, responses):
    model = langchain_model(chat_server, use_responses_api=responses)
    structured = model.with_structured_output(Weather, **options)
    answer = structured.invoke(ASKED)
    assert isinstance(answer, Weather)
    assert list(structured.stream(ASKED))[-1] == answer


def test_langchain_gets_json(chat_server):
    structured = langchain_model(chat_server).with_structured_output(method="json_mode")
    assert isinstance(structured.invoke(ASKED), dict)


@pytest.mark.parametrize("responses", [False, True], ids=["chat", "responses"])
def test_langchain_calls_tools(chat_server, responses):
    model = langchain_model(chat_server, use_responses_api=responses)
    calling = model.bind_tools([Weather], tool_choice="any")
    answer = calling.invoke(ASKED)
    [call] = answer.tool_calls
    Weather(**call["args"])
    first, *chunks = calling.stream(ASKED)
    assert [each["args"] for each in sum(chunks, first).tool_calls] == [call["args"]]

    messages = [HumanMessage(ASKED), answer, ToolMessage("It rains.", tool_call_id=call["id"])]
    last = model.bind_tools([Weather]).invoke(messages)
    added = last.usage_metadata["input_tokens"] - answer.usage_metadata["input_tokens"]
    assert added > len(json.dumps(call["args"]) + "It rains.")


def test_langchain_embeds_with_the_remedy_that_the_error_names(embedder, monkeypatch):
    options = {"model": "any", "base_url": f"{embedder.url}/v1", "api_key": "unused"}
    # It stands in for OpenAI's vocabulary, which tiktoken would download.
    ranks = {bytes([byte]): byte for byte in range(256)}
    encoding = tiktoken.Encoding("bytes", pat_str=".", mergeable_ranks=ranks, special_tokens={})
    monkeypatch.setattr(tiktoken, "get_encoding", lambda _name: encoding)
    monkeypatch.setattr(tiktoken, "encoding_for_model", lambda _name: encoding)
    with pytest.raises(openai.BadRequestError, match="check_embedding_ctx_length=False"):
        OpenAIEmbeddings(**options).embed_documents(TEXTS)
    remedied = OpenAIEmbeddings(**options, check_embedding_ctx_length=False, dimensions=4)
    assert remedied.embed_documents(TEXTS) == vectors_of(embedder, dimensions=4)


def test_llama_index_chats(chat_server):
    model = llama_index_model(
        chat_server, max_tokens=6, additional_kwargs={"logit_bias": {END: -100}, "seed": 1}
    )
    text = model.chat([ChatMessage(ASKED)]).message.content
    assert "".join(each.delta for each in model.stream_chat([ChatMessage(ASKED)])) == text != ""


@pytest.mark.parametrize("way", ["is_function_calling_model", "should_use_structured_outputs"])
def test_llama_index_predicts_structure(chat_server, way):
    model = llama_index_model(chat_server, **{way: True})
    assert isinstance(model.structured_predict(Weather, PromptTemplate(ASKED)), Weather)


def test_llama_index_calls_tools(chat_server):
    tool = FunctionTool.from_defaults(
        lambda **given: Weather(**given), "weather", "Tells it.", fn_schema=Weather
    )
    model = llama_index_model(chat_server, is_function_calling_model=True)
    [result] = model.predict_and_call([tool], ASKED, tool_required=True).sources
    assert isinstance(result.raw_output, Weather)


def test_llama_index_embeds(embedder):
    model = OpenAILikeEmbedding(model_name="any", api_base=f"{embedder.url}/v1", api_key="unused")
    assert model.get_text_embedding_batch(TEXTS) == vectors_of(embedder)


@pytest.mark.parametrize("mode", ["TOOLS", "JSON_SCHEMA", "RESPONSES_TOOLS"])
def test_instructor_extracts_at_the_first_try(chat_server, mode):
    client = instructor.from_openai(chat_server.client(), mode=instructor.Mode[mode])
    answer = client.create(model="any", messages=QUESTION, response_model=Weather, max_retries=0)
    assert isinstance(answer, Weather)
