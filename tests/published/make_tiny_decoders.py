#!/usr/bin/env python3
"""Remakes tiny_decoders/: small random language models, with what transformers and peft compute.

Each folder's expected.safetensors has the logits for texts.jsonl, and a greedy text in its
metadata. One that trains also has every tensor after three steps of SGD on chats.jsonl, and an
adapter with its logits and its tensors after three such steps. It needs what check.sh installs.
"""

import copy
import json
import shutil
import tempfile
from pathlib import Path

import peft
import torch
import transformers as hf
from make_tiny_models import randomize
from safetensors.torch import load_file, save_file

FOLDER = Path(__file__).parent / "tiny_decoders"
TEXTS = ["the cat sat on the mat, and the dog sat on the cat", "a", "where is it?"]
CHATS = [
    {"prompt": "where is the cat?", "completion": "on the mat"},
    {
        "messages": [
            {"role": "system", "content": "be brief"},
            {"role": "user", "content": "hi"},
            {"role": "assistant", "content": "hello"},
            {"role": "user", "content": "and the dog?"},
            {"role": "assistant", "content": "it sat"},
        ]
    },
]
CHATML = r"""{%- for message in messages %}
    {{- "<|im_start|>" + message.role + "\n" + message.content + "<|im_end|>\n" }}
{%- endfor %}
{%- if add_generation_prompt %}
    {{- "<|im_start|>assistant\n" }}
{%- endif %}
"""
LEARNING_RATE = 0.05
LLAMA = {
    "hidden_size": 16,
    "intermediate_size": 12,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 128,
}


def make_tokenizer():
    merges = [("Ġ", "t"), ("h", "e"), ("Ġt", "he"), ("a", "t")]
    specials = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    tokens = [*specials, *"abcdefghilmnorstuwy,?ĠĊ", *(a + b for a, b in merges)]
    vocab = {token: i for i, token in enumerate(tokens)}
    tokenizer = hf.GPT2Tokenizer(vocab=vocab, merges=merges, extra_special_tokens=specials[1:])
    tokenizer.chat_template = CHATML
    return tokenizer


TOKENIZER = make_tokenizer()


def labelled(row):
    """The ids of a conversation, and labels for its answers and their end tokens."""
    messages = row.get("messages") or [
        {"role": "user", "content": row["prompt"]},
        {"role": "assistant", "content": row["completion"]},
    ]

    def ids(count, **options):
        return TOKENIZER.apply_chat_template(messages[:count], **options).input_ids

    whole = torch.tensor(ids(len(messages)))
    labels = torch.full_like(whole, -100)
    for i, message in enumerate(messages):
        if message["role"] == "assistant":
            answer = slice(len(ids(i, add_generation_prompt=True)), len(ids(i + 1)) - 1)
            labels[answer] = whole[answer]
    return whole, labels


def logits_of(model):
    rows = [model(**TOKENIZER(text, return_tensors="pt")).logits[0] for text in TEXTS]
    return torch.cat(rows).detach().float()


def greedy_text(model):
    """A random model often repeats one token, so this takes the most varied of several texts."""

    def drawn(prompt):
        ids = TOKENIZER(prompt, return_tensors="pt")
        return model.generate(**ids, max_new_tokens=24, eos_token_id=[0, 2], pad_token_id=0)[0]

    prompt = max((letter + "at" for letter in "bcfhmrsw"), key=lambda p: len(drawn(p).unique()))
    return {"prompt": prompt, "greedy": TOKENIZER.decode(drawn(prompt), skip_special_tokens=True)}


def trained(model, weights_file):
    optimizer = torch.optim.SGD(model.train().parameters(), LEARNING_RATE)
    samples = [labelled(row) for row in CHATS]
    for _ in range(3):
        optimizer.zero_grad()
        logits = torch.cat([model(ids[None]).logits[0, :-1] for ids, _ in samples])
        labels = torch.cat([labels[1:] for _, labels in samples])
        torch.nn.functional.cross_entropy(logits, labels).backward()
        optimizer.step()
    with tempfile.TemporaryDirectory() as folder:
        model.float().save_pretrained(folder)
        return load_file(Path(folder) / weights_file)


def decoder(name, kind, lora=None, **settings):
    ends = {"bos_token_id": 0, "eos_token_id": 0}
    model = kind(kind.config_class(vocab_size=len(TOKENIZER), **ends, **settings))
    randomize(model)
    model.save_pretrained(FOLDER / name)
    TOKENIZER.save_pretrained(FOLDER / name)
    model.double().eval()
    expected = {"logits": logits_of(model)}
    metadata = greedy_text(model)
    if lora is not None:
        options = {"r": 2, "lora_alpha": 3, "target_modules": "all-linear", **lora}
        adapted = peft.get_peft_model(
            copy.deepcopy(model).float(), peft.LoraConfig(init_lora_weights=False, **options)
        )
        adapted.save_pretrained(FOLDER / name / "adapter")
        (FOLDER / name / "adapter/README.md").unlink()
        expected["adapted_logits"] = logits_of(adapted.double())
        for key, tensor in trained(adapted, "adapter_model.safetensors").items():
            expected["lora/" + key] = tensor
        for key, tensor in trained(model, "model.safetensors").items():
            expected["trained/" + key] = tensor
    save_file(expected, FOLDER / name / "expected.safetensors", metadata)


def main():
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    torch.manual_seed(1)
    for name, rows in [("texts", [{"text": text} for text in TEXTS]), ("chats", CHATS)]:
        (FOLDER / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    gpt2 = {"n_embd": 8, "n_layer": 2, "n_head": 2, "n_positions": 128}
    no_dropout = {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0}
    decoder("gpt2", hf.GPT2LMHeadModel, {"fan_in_fan_out": True}, **gpt2, **no_dropout)
    decoder("llama", hf.LlamaForCausalLM, {}, **LLAMA, tie_word_embeddings=True)
    first_length = {"original_max_position_embeddings": 32}
    for rope_type, options in {
        "linear": {},
        "dynamic": {},
        "llama3": {**first_length, "low_freq_factor": 1.0, "high_freq_factor": 4.0},
        "yarn": {**first_length, "beta_fast": 4.0},
    }.items():
        rope = {"rope_type": rope_type, "rope_theta": 100.0, "factor": 4.0, **options}
        biases = {"attention_bias": rope_type == "linear", "mlp_bias": rope_type == "dynamic"}
        decoder("llama_" + rope_type, hf.LlamaForCausalLM, **LLAMA, **biases, rope_parameters=rope)
    decoder("mistral", hf.MistralForCausalLM, {"use_rslora": True}, **LLAMA, sliding_window=5)
    patterns = {"rank_pattern": {"v_proj": 3}, "alpha_pattern": {r"^model\.layers\.1\.mlp\..*": 7}}
    window = {"use_sliding_window": True, "sliding_window": 4, "max_window_layers": 1}
    decoder("qwen2", hf.Qwen2ForCausalLM, patterns, **LLAMA, **window)
    some = {"target_modules": ["q_proj", "down_proj"]}
    decoder("qwen3", hf.Qwen3ForCausalLM, some, **LLAMA, head_dim=6, tie_word_embeddings=True)
    for path in FOLDER.glob("*/**/*.json"):
        path.write_text(json.dumps(json.loads(path.read_text()), ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
