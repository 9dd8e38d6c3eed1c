"""One job of language_models.py in one peer. It prints a JSON object of its figures."""

import ctypes
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch  # It goes first, so that the C++ library that it needs is the one that is loaded.

from harness import SMOLLM, THREADS, milliseconds

PREFILL_TOKENS = 512
GENERATED_TOKENS = 128
GGUF_NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "model.layers": "blk",
    "post_attention_layernorm": "ffn_norm",
    "input_layernorm": "attn_norm",
    "self_attn.o_proj": "attn_output",
    **{f"self_attn.{part}_proj": f"attn_{part}" for part in "qkv"},
    **{f"mlp.{part}_proj": f"ffn_{part}" for part in ("gate", "up", "down")},
}
GGUF_TYPES = {"bf16": "BF16", "int8": "Q8_0", "int4": "Q4_0"}


def float32_model(name: str = SMOLLM) -> Any:
    import transformers

    torch.set_num_threads(THREADS)
    return transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)


def write_gguf(folder: Path, source: str = SMOLLM) -> dict[str, float]:
    """Writes f32.gguf, from SmolLM2 or from a folder that has a tuned copy of it."""
    import gguf
    from huggingface_hub import hf_hub_download

    model = float32_model(source)
    config = model.config
    tokenizer = json.loads(Path(hf_hub_download(SMOLLM, "tokenizer.json")).read_text())
    bpe = tokenizer["model"]
    writer = gguf.GGUFWriter(folder / "f32.gguf", "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    tokens = sorted(bpe["vocab"], key=bpe["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_eos_token_id(config.eos_token_id)
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in bpe["merges"]])
    for name, parameter in model.named_parameters():
        values = parameter.detach()
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbouring values, where transformers pairs a head's halves.
            halves = values.reshape(-1, 2, config.head_dim // 2, config.hidden_size)
            values = halves.transpose(1, 2).reshape(values.shape)
        for theirs, short in GGUF_NAMES.items():
            name = name.replace(theirs, short)
        writer.add_tensor(name, values.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return {}


def llama_model(folder: Path, dtype: str, **settings: bool) -> Any:
    import llama_cpp

    exact, path = folder / "f32.gguf", folder / f"{dtype}.gguf"
    if not exact.exists():
        write_gguf(folder)
    if not path.exists():
        options = llama_cpp.llama_model_quantize_default_params()
        options.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{GGUF_TYPES[dtype]}")
        if llama_cpp.llama_model_quantize(bytes(exact), bytes(path), ctypes.byref(options)) != 0:
            raise SystemExit(f"llama.cpp could not write {path}")
    threads = {"n_threads": THREADS, "n_threads_batch": THREADS}
    return llama_cpp.Llama(str(path), n_ctx=1024, verbose=False, **threads, **settings)


def time_llama(folder: Path, dtype: str) -> dict[str, float]:
    """Each figure is the better of those with and without flash attention. Nothing is sampled."""

    def feed(model: Any, tokens: int, at_once: int) -> None:
        model.reset()
        for first in range(100, 100 + tokens, at_once):
            model.eval(range(first, first + at_once))

    prefill, generate = [], []
    for flash in (False, True):
        model = llama_model(folder, dtype, flash_attn=flash)
        feed(model, 64, 32)
        prefill.append(milliseconds(partial(feed, model, PREFILL_TOKENS, PREFILL_TOKENS)))
        generate.append(milliseconds(partial(feed, model, GENERATED_TOKENS, 1)))
    return {"prefill": min(prefill), "generate": min(generate) / GENERATED_TOKENS}


def divergences(folder: Path, *dtypes: str) -> dict[str, float]:
    """The mean KL divergence from transformers' float32, for our logits and for llama.cpp's."""
    from safetensors.torch import load_file

    ours = {dtype: load_file(folder / f"{dtype}.logits.safetensors") for dtype in dtypes}
    first = ours[dtypes[0]]
    texts = first["text"].flatten().long().split(first["text.lengths"].tolist())
    model = float32_model().requires_grad_(False)
    exact = torch.cat([model(ids[None]).logits[0] for ids in texts]).log_softmax(-1)

    def divergence(logits: torch.Tensor) -> float:
        return float((exact.exp() * (exact - logits.log_softmax(-1))).sum(-1).mean())

    results = {}
    for dtype in dtypes:
        peer, rows = llama_model(folder, dtype, logits_all=True), []
        for ids in texts:
            peer.reset()
            peer.eval(ids.tolist())
            rows.append(torch.tensor(peer.scores[: len(ids)]))
        results[f"{dtype} paddle_lite"] = divergence(ours[dtype]["logits"])
        results[f"{dtype} llama.cpp"] = divergence(torch.cat(rows))
    return results


def time_transformers(_folder: Path) -> dict[str, float]:
    model, prompt = float32_model(), torch.tensor([[100]])

    def generate(tokens: int) -> None:
        model.generate(prompt, min_new_tokens=tokens, max_new_tokens=tokens, do_sample=False)

    generate(2)
    return {"generate": milliseconds(lambda: generate(GENERATED_TOKENS)) / GENERATED_TOKENS}


def time_lora(_folder: Path) -> dict[str, float]:
    import peft

    adapter = peft.LoraConfig(r=8, lora_alpha=16, target_modules="all-linear")
    model = peft.get_peft_model(float32_model(), adapter).train()
    adamw = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], fused=True)

    def step() -> None:
        ids = torch.randint(model.config.vocab_size, (4, 128))
        model(ids, labels=ids).loss.backward()
        adamw.step()
        adamw.zero_grad()

    step()
    return {"lora": min(milliseconds(step) for _ in range(2))}


JOBS: dict[str, Callable[..., dict[str, float]]] = {
    "gguf": write_gguf,
    "llama.cpp": time_llama,
    "transformers": time_transformers,
    "peft": time_lora,
    "divergences": divergences,
}

if __name__ == "__main__":
    print(json.dumps(JOBS[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])))
