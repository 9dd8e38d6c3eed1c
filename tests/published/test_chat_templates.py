"""Renders the real chat templates that the trl package ships, and compares with transformers.

The model's tokenizer has a token for each byte, so equal ids mean equal text. check.sh runs this,
and it needs no network.
"""

import importlib.util
import json
import os
import subprocess
from pathlib import Path

import pytest
import transformers as hf
from safetensors.numpy import load_file
from tokenizers.pre_tokenizers import ByteLevel

TRAINER = os.environ.get("TRAINER", Path(__file__).parents[2] / "build/bin/paddle_trainer")
TRL = Path(importlib.util.find_spec("trl").origin).parent
TEMPLATES = sorted(TRL.glob("chat_templates/*.jinja"))

WEATHER = {
    "name": "get_weather",
    "description": 'The "weather" <now>, in °C',
    "parameters": {
        "type": "object",
        "properties": {
            "town": {"type": "string", "description": "It's a name."},
            "days": {"type": "array", "items": {"type": "integer", "minimum": 0.5}},
            "unit": {"type": "string", "enum": ["C", "F"], "default": "C", "nullable": True},
        },
        "required": ["town"],
    },
}
CLOCK = {"name": "get_time", "description": "", "parameters": {"type": "object", "properties": {}}}
TOOLS = [{"type": "function", "function": function} for function in [WEATHER, CLOCK]]


def turn(role, content, **more):
    return {"role": role, "content": content, **more}


def call(call_id, name, **arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


SYSTEM = turn("system", "Be brief.\n")
QUESTION = turn("user", " Is it warm in Zürich? 🙂\n")
FURTHER = turn("user", "And 'tomorrow'?")
CALLS = [call("abcDEF123", "get_weather", town="Zürich\n", days=[1, 2.5], unit=None)]
CALLS.append(call("abcDEF456", "get_time"))
RESULTS = [
    turn("tool", f'{{"value": {i}}}', tool_call_id=each["id"], name=each["function"]["name"])
    for i, each in enumerate(CALLS)
]
ONE_CALL = [QUESTION, turn("assistant", "", tool_calls=CALLS[:1]), RESULTS[0]]
TWO_CALLS = turn("assistant", "I will look.", tool_calls=CALLS, reasoning_content="Both.")
ROWS = [
    {"messages": [QUESTION]},
    {"messages": [SYSTEM, QUESTION, turn("assistant", " Yes. "), FURTHER]},
    {"messages": [QUESTION, turn("assistant", "No.", reasoning_content="\nSnow.\n"), FURTHER]},
    {"messages": [QUESTION, turn("assistant", "<think>\nSnow.\n</think>\n\nNo."), FURTHER]},
    {"messages": [QUESTION], "template_args": {"enable_thinking": False, "thinking": False}},
    {"messages": [SYSTEM, QUESTION], "template_args": {"enable_thinking": True}},
    {"messages": [QUESTION], "template_args": {"reasoning_effort": "high", "date_string": "May"}},
    {"messages": [SYSTEM, QUESTION], "tools": TOOLS},
    {"messages": ONE_CALL, "tools": TOOLS},
    {"messages": [SYSTEM, *ONE_CALL, turn("assistant", "Yes."), FURTHER], "tools": TOOLS},
    {"messages": [QUESTION, TWO_CALLS, *RESULTS], "tools": TOOLS},
]


def trainer(*arguments):
    command = [TRAINER, *arguments, "--threads=1"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    vocab = {token: i for i, token in enumerate(["<s>", "</s>", *sorted(ByteLevel.alphabet())])}
    specials = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": None}
    hf.GPT2Tokenizer(vocab=vocab, merges=[], **specials).save_pretrained(folder)
    sizes = {"hidden_size": 2, "intermediate_size": 2, "max_position_embeddings": 16384}
    config = hf.LlamaConfig(vocab_size=258, num_hidden_layers=1, num_attention_heads=1, **sizes)
    hf.LlamaForCausalLM(config).save_pretrained(folder)
    (folder / "chat.prototxt").write_text(f"""model {{
        layer {{ name: "text" type: "data" data {{ subwords {{ chat: true }} }} }}
        layer {{ name: "lm" type: "pretrained" input: "text" pretrained {{ model: "{folder}" }} }}
        layer {{ name: "targets" type: "data" data {{ shifted: "text" }} }}
        layer {{ name: "loss" type: "linear_cross_entropy" input: ["lm", "targets"] share: "lm" }}
    }}""")
    data = write_rows(folder / "rows.jsonl", [{"prompt": "a", "completion": "b"}])
    flags = [f"--config={folder}/chat.prototxt", f"--train_data={data}", "--num_passes=0"]
    trainer("train", *flags, f"--save_dir={folder}/run")
    return folder


@pytest.fixture(scope="module")
def tokenizer(folder):
    return hf.AutoTokenizer.from_pretrained(folder)


def their_prompt(tokenizer, template, row):
    """None if the template refuses the conversation."""
    try:
        return tokenizer.apply_chat_template(
            row["messages"],
            tools=row.get("tools"),
            chat_template=template.read_text(),
            add_generation_prompt=True,
            tokenize=False,
            **row.get("template_args", {}),
        )
    except Exception:  # A template can raise any of Python's errors.
        return None


def needs_built_in_tools(row, prompt):
    """Where transformers loses the tools or a call, paddle_lite writes them in its own format."""
    has_calls = any("tool_calls" in message for message in row["messages"])
    return "tools" in row and ("a name" not in prompt or (has_calls and "2.5" not in prompt))


def test_trl_has_templates():
    assert len(TEMPLATES) > 200


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda path: path.stem)
def test_a_template_gives_the_prompts_of_transformers(template, folder, tokenizer, tmp_path):
    pairs = [(row, their_prompt(tokenizer, template, row)) for row in ROWS]
    pairs = [(row, text) for row, text in pairs if text and not needs_built_in_tools(row, text)]
    assert pairs
    rows = write_rows(tmp_path / "rows.jsonl", [row for row, _ in pairs])
    output = tmp_path / "ids.safetensors"
    flags = [f"--model={folder}/run/model.safetensors", f"--config={folder}/chat.prototxt"]
    flags += [f"--chat_format={template}", f"--input={rows}", "--layers=text"]
    trainer("predict", *flags, f"--output={output}")
    ids = load_file(output)["text"].tolist()
    assert tokenizer.decode(ids) == "".join(text for _, text in pairs)
    assert ids.count(tokenizer.eos_token_id) == sum(text.count("</s>") for _, text in pairs)
