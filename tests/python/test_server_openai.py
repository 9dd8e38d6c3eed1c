"""OpenAI's own client, unchanged, against the server."""

import json
import math
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from programs import DECODER, TINY, Server, copy_model, generate, predict

TEXTS = ["the cat sat on the mat", "a dog", "where is the cat?"]
QUESTION = [{"role": "user", "content": "the cat"}]


@pytest.fixture(scope="module")
def embedder():
    with Server(TINY / "bert_sentences") as server:
        yield server.client()


@pytest.fixture(scope="module")
def talker():
    with Server(DECODER) as server:
        yield server.client()


def chat(client, **options):
    options = {"messages": QUESTION, "temperature": 0, "max_tokens": 12} | options
    return client.chat.completions.create(model="any", **options)


@pytest.mark.parametrize("encoding", [{}, {"encoding_format": "float"}], ids=["base64", "float"])
def test_embeddings_are_those_of_predict(embedder, encoding):
    rows = [{"text": text} for text in TEXTS]
    expected = predict(TINY / "bert_sentences", rows, "--layers=embedding,text")
    answer = embedder.embeddings.create(model="any", input=TEXTS, **encoding)
    assert [item.index for item in answer.data] == [0, 1, 2]
    for item, row in zip(answer.data, expected, strict=True):
        assert item.embedding == pytest.approx(row["embedding"], abs=1e-6)
    assert answer.usage.total_tokens == sum(len(row["text"]) for row in expected)
    assert answer.model == embedder.models.list().data[0].id == "bert_sentences"
    assert embedder.models.retrieve("bert_sentences").object == "model"


def test_a_long_text_is_read_whole_unless_it_is_truncated(embedder):
    texts = ["cat " * 1200 + "dog " * 1200, "cat"]  # The first takes several turns.
    rows = [{"text": text} for text in texts]
    for flags, body in [([], {}), (["--truncate"], {"truncate": True})]:
        raw = embedder.embeddings.with_raw_response.create(model="a", input=texts, extra_body=body)
        answer = raw.parse()
        expected = predict(TINY / "bert_sentences", rows, *flags)
        for item, row in zip(answer.data, expected, strict=True):
            assert item.embedding == pytest.approx(row["embedding"], abs=1e-5)
            assert hasattr(item, "truncated") == ("truncated" in row)
        assert raw.headers.get("X-Truncated-Rows") == ("1" if body else None)
        assert (answer.usage.total_tokens > 2400) == (not body)


@pytest.mark.parametrize(
    "options",
    [
        {"dimensions": 2000},
        {"input": [[1, 2]]},
        {"input": ""},
        {"input": []},
        {"encoding_format": "x"},
    ],
)
def test_embeddings_refuse_what_they_cannot_honour(embedder, options):
    with pytest.raises(openai.BadRequestError) as caught:
        embedder.embeddings.create(**{"model": "any", "input": "cat"} | options)
    assert caught.value.param == next(iter(options))


def test_embeddings_are_cut_and_have_length_one_again(embedder):
    whole = embedder.embeddings.create(model="any", input=TEXTS).data
    cut = embedder.embeddings.create(model="any", input=TEXTS, dimensions=3).data
    for long, short in zip(whole, cut, strict=True):
        start = long.embedding[:3]
        assert short.embedding == pytest.approx([x / math.hypot(*start) for x in start], abs=1e-6)
    width = len(whole[0].embedding)
    assert embedder.embeddings.create(model="any", input=TEXTS, dimensions=width).data == whole


def test_a_prompt_may_be_token_ids(talker):
    vocabulary = json.loads((DECODER / "tokenizer.json").read_text())["model"]["vocab"]

    def complete(prompt):
        answer = talker.completions.create(model="any", prompt=prompt, temperature=0, echo=True)
        return [choice.text for choice in answer.choices]

    dog, a = ([vocabulary[letter] for letter in word] for word in ["dog", "a"])
    assert complete([dog, a]) == complete(["dog", "a"])
    assert complete(dog) == complete("dog")
    for wrong in [[30], [dog, "a"], [[]]]:
        with pytest.raises(openai.BadRequestError) as caught:
            complete(wrong)
        assert caught.value.param == "prompt"


def test_a_bias_decides_the_tokens(talker):
    assert chat(talker, logit_bias={4: 100}).choices[0].message.content == "b" * 12
    answer = talker.completions.create(model="any", prompt="a", logit_bias={4: 100}, max_tokens=3)
    assert answer.choices[0].text == "bbb"


def test_a_model_says_what_it_cannot_do(embedder, talker):
    with pytest.raises(openai.BadRequestError, match="no language model"):
        chat(embedder)
    with pytest.raises(openai.BadRequestError, match="no embedding"):
        talker.embeddings.create(model="any", input="cat")


def test_a_chat_is_that_of_generate(talker):
    expected = generate(DECODER, "--chat", "--prompt=the cat", "--max_length=12")
    answer = chat(talker)
    openai.types.chat.ChatCompletion.model_validate(answer.to_dict())
    assert answer.choices[0].message.content == expected["texts"][0] != ""
    assert answer.choices[0].finish_reason == "length"
    assert answer.usage.prompt_tokens == expected["samples"][0]["prompt_tokens"]
    assert answer.usage.completion_tokens == 12


def test_a_stream_adds_up_to_the_whole_answer(talker):
    options = {"n": 2, "temperature": 1, "seed": 5, "logprobs": True, "top_logprobs": 2}
    whole = chat(talker, **options)
    *chunks, last = chat(talker, stream=True, stream_options={"include_usage": True}, **options)
    assert last.choices == [] and last.usage.total_tokens == whole.usage.total_tokens
    for chunk in chunks:
        openai.types.chat.ChatCompletionChunk.model_validate(chunk.to_dict())
    for choice in whole.choices:
        parts = [c.choices[0] for c in chunks if c.choices[0].index == choice.index]
        assert parts[0].delta.role == "assistant"
        assert "".join(part.delta.content or "" for part in parts) == choice.message.content
        assert parts[-1].finish_reason == choice.finish_reason
        assert [t.token for t in parts[-1].logprobs.content] == [
            t.token for t in choice.logprobs.content
        ]
    assert whole.choices[0].message.content != whole.choices[1].message.content
    assert len(whole.choices[0].logprobs.content[0].top_logprobs) == 2


def test_completions_are_those_of_generate(talker):
    expected = [
        generate(DECODER, f"--prompt={t}", "--max_length=16", "--logprobs=0") for t in TEXTS
    ]
    options = {"model": "any", "prompt": TEXTS, "temperature": 0}
    echoed = talker.completions.create(echo=True, **options)
    assert [choice.text for choice in echoed.choices] == [each["texts"][0] for each in expected]
    texts = list(TEXTS)
    for chunk in talker.completions.create(stream=True, **options):
        texts[chunk.choices[0].index] += chunk.choices[0].text
    assert texts == [choice.text for choice in echoed.choices]
    first = talker.completions.create(logprobs=1, **options).choices[0].logprobs
    assert first.token_logprobs[0] == pytest.approx(
        expected[0]["samples"][0]["logprobs"][0]["logprob"], abs=1e-5
    )


def test_tokens_add_up_to_the_text_with_their_spaces_and_bytes(tmp_path):
    llama = DECODER.parent / "llama"
    steps = json.loads((llama / "tokenizer.json").read_text())
    names = {"Ġ": "▁", "Ġt": "▁t", "Ġthe": "▁the", "?": "<0xC3>", ",": "<0xA9>"}
    vocab = {names.get(token, token): i for token, i in steps["model"]["vocab"].items()}
    decoders = [
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
        {"type": "ByteFallback"},
        {"type": "Fuse"},
        {"type": "Strip", "content": " ", "start": 1, "stop": 0},
    ]
    pieces = {
        "model": {"type": "BPE", "vocab": vocab, "merges": []},
        "pre_tokenizer": None,
        "decoder": {"type": "Sequence", "decoders": decoders},
    }
    classless = {"tokenizer_class": "PreTrainedTokenizerFast"}
    model = copy_model(llama, tmp_path / "m", tokenizer=pieces, tokenizer_config=classless)
    options = {"n": 64, "temperature": 2, "seed": 1, "max_tokens": 6, "stop": "a"}
    with Server(model) as server:
        chats = chat(server.client(), logprobs=True, **options).choices
        texts = server.client().completions.create(model="m", prompt="t", logprobs=0, **options)
    spelled = [b"".join(bytes(token.bytes) for token in each.logprobs.content) for each in chats]
    assert b" " in b"".join(spelled) and b"\xc3" in b"".join(spelled)
    for choice, data in zip(chats, spelled, strict=True):
        if data.isascii():  # The stop string may begin inside the last token.
            assert data.decode().partition("a")[0] == choice.message.content
    assert any("bytes:\\xc3" in choice.logprobs.tokens for choice in texts.choices)
    for choice in texts.choices:
        if choice.text.isascii():
            assert "".join(choice.logprobs.tokens) == choice.text


@pytest.mark.parametrize(("flags", "is_same"), [([], False), (["--seed=1"], True)])
def test_only_servers_with_a_seed_repeat_their_samples(flags, is_same):
    texts = []
    for _ in range(2):
        with Server(DECODER, *flags) as server:
            choices = chat(server.client(), n=4, temperature=2).choices
            texts.append([choice.message.content for choice in choices])
    assert (texts[0] == texts[1]) == is_same


@pytest.mark.parametrize("similarity", ["cosine", "dot"])
def test_embeddings_have_unit_length_if_they_are_compared_by_cosine(tmp_path, similarity):
    settings = {"similarity_fn_name": similarity}
    model = copy_model(
        TINY / "bert_sentences", tmp_path / "m", config_sentence_transformers=settings
    )
    modules = json.loads((model / "modules.json").read_text())
    (model / "modules.json").write_text(json.dumps(modules[:-1]))  # The last one normalises.
    raw = predict(model, [{"text": "a cat"}], "--layers=embedding")[0]["embedding"]
    scale = math.hypot(*raw) if similarity == "cosine" else 1
    with Server(model) as server:
        got = server.ask("/v1/embeddings", {"input": "a cat"})["data"][0]["embedding"]
    assert got == pytest.approx([value / scale for value in raw], abs=1e-6)


def test_a_stop_string_ends_the_text(talker):
    text = chat(talker).choices[0].message.content
    stop = text[len(text) // 2 :][:2]
    cut = chat(talker, stop=stop).choices[0]
    assert (cut.message.content, cut.finish_reason) == (text.partition(stop)[0], "stop")


def test_chats_that_run_together_are_as_they_are_alone(talker):
    def answer(length):
        messages = [{"role": "user", "content": "the cat " * (length % 5)}]
        return chat(talker, messages=messages, max_tokens=length).choices[0].message.content

    alone = [answer(length) for length in range(1, 41)]
    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(answer, range(1, 41))) == alone


@pytest.mark.parametrize(
    "options",
    [
        {"tools": {"type": "function"}},
        {"tool_choice": "required"},
        {"response_format": "json_object"},
        {"frequency_penalty": 2.5},
        {"logit_bias": {"30": 5}},
        {"modalities": ["audio"]},
        {"temperature": 3},
        {"max_tokens": 0},
        {"stop": "z" * 1025},
        {"user": "u" * 1025},
        {"top_logprobs": 2},
        {"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {}}]}]},
        {"messages": [{"role": "robot", "content": "4"}]},
    ],
)
def test_a_chat_refuses_what_it_cannot_honour(talker, options):
    with pytest.raises(openai.BadRequestError) as caught:
        chat(talker, **options)
    assert (caught.value.param, caught.value.type) == (next(iter(options)), "invalid_request_error")


@pytest.mark.parametrize("name", ["frequency_penalty", "presence_penalty"])
def test_a_penalty_is_that_of_generate(talker, name):
    expected = generate(DECODER, "--chat", "--prompt=the cat", "--max_length=12", f"--{name}=-2")
    text = chat(talker, **{name: -2}).choices[0].message.content
    assert text == expected["texts"][0] != chat(talker).choices[0].message.content
    [plain] = generate(DECODER, "--prompt=a", "--max_length=16", f"--{name}=-2")["texts"]
    options = {"model": "any", "prompt": "a", "temperature": 0, "echo": True, name: -2}
    assert talker.completions.create(**options).choices[0].text == plain


def test_values_that_change_nothing_are_accepted(talker):
    defaults = {"frequency_penalty": 0.0, "tools": [], "stop": None, "user": "a", "top_p": 0}
    defaults |= {"store": True, "service_tier": "flex", "metadata": {"a": "b"}, "logit_bias": {}}
    defaults |= {"reasoning_effort": "high", "stream_options": {"include_usage": True}}
    defaults |= {"prediction": {"type": "content", "content": "a"}, "parallel_tool_calls": False}
    assert chat(talker, **defaults).choices[0].message == chat(talker).choices[0].message


def test_the_context_is_a_limit(talker):
    with pytest.raises(openai.APIStatusError) as caught:
        chat(talker, messages=[{"role": "user", "content": "the cat " * 99}], stream=True)
    assert (caught.value.status_code, caught.value.code) == (400, "context_length_exceeded")
    assert chat(talker, max_tokens=None).usage.total_tokens <= 129
