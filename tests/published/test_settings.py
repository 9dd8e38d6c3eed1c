"""Changes each option of the libraries' own classes in a tiny model, one at a time.

paddle_trainer must then give the library's result, or fail with the option's name. The options are
listed from the classes, so a new one is tried too; if its type suggests no other value, its test
fails until changed_settings.py gives it one. check.sh runs this, and it needs no network.
"""

import contextlib
import dataclasses
import inspect
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import changed_settings as changed
import numpy as np
import peft
import pytest
import torch
import transformers as hf
from make_tiny_models import randomize
from PIL import Image
from safetensors.numpy import load_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

HERE = Path(__file__).parent
TRAINER = os.environ.get("TRAINER", HERE.parents[1] / "build/bin/paddle_trainer")
MODEL = Path("model")
ENCODERS = [f"tiny/{name}" for name in ["bert", "distilbert", "roberta", "xlm_roberta", "mpnet"]]
DECODERS = [f"tiny_decoders/{name}" for name in ["gpt2", "llama", "mistral", "qwen2", "qwen3"]]
IMAGE_MODELS = ["tiny/vit", "tiny/dinov2", "tiny/resnet"]
EMBEDDER, LLAMA = "tiny/bert_sentences", "tiny_decoders/llama"
TEXT, SECOND_TEXT = "the cat sat on the mat", "where is a dog?"
IMAGE = HERE / "tiny/0.png"

torch.set_num_threads(1)
hf.logging.set_verbosity_error()
hf.logging.disable_progress_bar()


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(1)
    with torch.no_grad():
        yield


class RefusedError(Exception):
    pass


def read(path):
    return json.loads(Path(path).read_text())


def update(path, settings):
    Path(path).write_text(json.dumps((read(path) if Path(path).exists() else {}) | settings))


def copy_model(source):
    shutil.copytree(HERE / source, MODEL, ignore=shutil.ignore_patterns("expected.*"))


def trainer(command, *flags):
    line = [TRAINER, command, f"--model={MODEL}", "--threads=1", *flags]
    run = subprocess.run(line, capture_output=True, text=True, check=False)
    assert run.returncode in (0, 1), run.stderr
    if run.returncode:
        raise RefusedError(run.stderr)
    return run.stdout


def write_rows(name, *rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def predict(layer, row, *flags):
    samples = write_rows("in.jsonl", row)
    trainer("predict", f"--input={samples}", f"--layers={layer}", "--output=o.safetensors", *flags)
    return load_file("o.safetensors")[layer]


def check(option, theirs, ours, tolerance=2e-4):
    if option in changed.ALWAYS_REFUSED:
        with pytest.raises(RefusedError, match=option):
            ours()
        return
    try:
        expected = np.asarray(theirs(), np.float64).ravel()
    except Exception:  # The libraries refuse a value with many kinds of error.
        if option not in changed.LIBRARY_MAY_FAIL:
            raise
        with contextlib.suppress(RefusedError):  # Anything but a crash will do.
            ours()
        return
    try:
        got = np.asarray(ours(), np.float64).ravel()
    except RefusedError as error:
        assert option in str(error)
    else:
        np.testing.assert_allclose(got, expected, atol=tolerance * max(1, abs(expected).max()))


def cases(source, defaults, table):
    """For each option, a case for each set of settings that changes it. None marks a gap."""
    found = []
    for option, default in sorted(defaults.items()):
        if option in table:
            values = table[option]
        elif isinstance(default, bool):
            values = [not default]
        elif isinstance(default, int):
            values = [2 * default or 1]
        elif isinstance(default, float):
            values = [0.3]
        else:
            values = [changed.With(None)]
        for i, value in enumerate(values):
            if not isinstance(value, changed.With):
                value = changed.With({option: value})
            name = f"{Path(source).name}-{option}-{i}"
            found.append(pytest.param(source, option, value.settings, id=name))
    return found


def walk(found):
    """Makes a test of a function that takes a model, an option and the settings that change it."""

    def decorate(body):
        def test(source, option, settings):
            assert settings is not None, f"give {option} a value in changed_settings.py"
            copy_model(source)
            body(source, option, settings)

        return pytest.mark.parametrize(("source", "option", "settings"), found)(test)

    return decorate


def parameters_of(function):
    return {
        name: parameter.default
        for name, parameter in inspect.signature(function).parameters.items()
        if name != "self" and parameter.kind < parameter.VAR_KEYWORD and name != "args"
    }


def config_cases(source):
    config = hf.AutoConfig.from_pretrained(HERE / source)
    options = {field.name: getattr(config, field.name) for field in dataclasses.fields(config)}
    if source not in (ENCODERS[0], LLAMA, IMAGE_MODELS[0]):  # These three stand for the others.
        for field in dataclasses.fields(hf.PreTrainedConfig):
            del options[field.name]
    # The code also reads options that the class does not declare.
    code = inspect.getsource(inspect.getmodule(hf.MODEL_MAPPING[type(config)]))
    undeclared = re.findall(r'(?:get|has)attr\((?:self\.)?config, "([a-z]\w+)"', code)
    undeclared += ["is_causal", *(changed.OF_OTHER_DECODERS if source in DECODERS else [])]
    return cases(source, dict.fromkeys(undeclared) | options, changed.CONFIG)


def model_class(source):
    if source in DECODERS:
        return hf.AutoModelForCausalLM
    if source in ENCODERS:
        return hf.AutoModelForSequenceClassification
    return hf.AutoModel if "dinov2" in source else hf.AutoModelForImageClassification


def change_config(source, settings):
    """The weights are made anew, since most options decide their shapes."""
    update(MODEL / "config.json", settings)
    text = (MODEL / "config.json").read_text()
    model = model_class(source).from_config(hf.AutoConfig.from_pretrained(MODEL))
    randomize(model)
    for stale in MODEL.glob("model*"):
        stale.unlink()
    model.save_pretrained(MODEL)
    (MODEL / "config.json").write_text(text)
    return model.float().eval()


def pixels():
    processor = hf.AutoImageProcessor.from_pretrained(MODEL, backend="pil")
    return processor(Image.open(IMAGE), return_tensors="pt").pixel_values


def compare_networks(source, option, load):
    layer = "embedding" if "dinov2" in source else "logits"
    if source in IMAGE_MODELS:
        row = {"image": str(IMAGE)}
    else:
        row = {"text": TEXT} | ({"text_pair": SECOND_TEXT} if source in ENCODERS else {})

    def theirs():
        model = load()
        if source in IMAGE_MODELS:
            options = {"interpolate_pos_encoding": True} if "vit" in source else {}
            output = model(pixels(), return_dict=True, **options)
        else:
            tokens = hf.AutoTokenizer.from_pretrained(MODEL)(**row, return_tensors="pt")
            output = model(**tokens, return_dict=True)
        return output.pooler_output if layer == "embedding" else output.logits

    check(option, theirs, lambda: predict(layer, row))


@walk([case for source in ENCODERS + DECODERS + IMAGE_MODELS for case in config_cases(source)])
def test_config(source, option, settings):
    compare_networks(source, option, lambda: change_config(source, settings))


ROPE_OPTIONS = dict.fromkeys(hf.modeling_rope_utils.RopeParameters.__annotations__)


@walk([c for end in ["_llama3", "_yarn"] for c in cases(LLAMA + end, ROPE_OPTIONS, changed.ROPE)])
def test_rotary_positions(source, option, settings):
    rope = read(MODEL / "config.json")["rope_parameters"] | settings
    update(MODEL / "config.json", {"rope_parameters": rope})
    compare_networks(DECODERS[0], option, lambda: hf.AutoModelForCausalLM.from_pretrained(MODEL))


def tokenizer_cases(source):
    kind = type(hf.AutoTokenizer.from_pretrained(HERE / source))
    code = inspect.getsource(hf.PreTrainedTokenizerBase.__init__)
    code += inspect.getsource(hf.TokenizersBackend.__init__)
    options = dict.fromkeys(re.findall(r'kwargs\.(?:pop|get)\(\s*"([a-z]\w+)"', code))
    if source not in (ENCODERS[0], LLAMA):  # These two stand for the others.
        options = {}
    options |= {"tokenizer_class": None, **parameters_of(kind.__init__)}
    return cases(source, options, changed.TOKENIZER)


TOKENIZED = ["tiny/bert", "tiny/roberta", "tiny/xlm_roberta", "tiny/mpnet", LLAMA, DECODERS[2]]


@walk([case for source in TOKENIZED for case in tokenizer_cases(source)])
def test_tokenizer(source, option, settings):
    update(MODEL / "tokenizer_config.json", settings)
    row = {"text": "The Café is not a 猫犬 zebra, a cat"}
    if option == "split_special_tokens":
        row["text"] = "a [SEP] or <|endoftext|>"
    elif source in ENCODERS and not option.endswith(("_token", "_tokens")):
        row["text_pair"] = "on"  # In a pair, text that spells a special token stays text.
    if source == "tiny/bert" and option in ("tokenizer_class", "model_input_names"):
        # These decide the token types, which show only in what the network computes.
        compare_networks(source, option, lambda: change_config(source, {}))
    check(
        option,
        lambda: hf.AutoTokenizer.from_pretrained(MODEL)(**row, truncation=True).input_ids,
        lambda: predict("text", row, "--truncate"),
        tolerance=0,
    )


@pytest.mark.parametrize("source", ["tiny/roberta", LLAMA, "tiny_decoders/qwen2"])
@pytest.mark.parametrize("settings", [{}, {"add_bos_token": True, "add_eos_token": True}])
def test_vocabulary_and_merges(source, settings):
    copy_model(source)
    hf.AutoTokenizer.from_pretrained(MODEL).backend_tokenizer.model.save(str(MODEL))
    (MODEL / "tokenizer.json").unlink()
    update(MODEL / "tokenizer_config.json", settings)
    expected = hf.AutoTokenizer.from_pretrained(MODEL)(TEXT).input_ids
    assert predict("text", {"text": TEXT}).ravel().tolist() == expected


def preprocessor_cases(source):
    processor = hf.AutoImageProcessor.from_pretrained(HERE / source, backend="pil")
    options = {
        name: getattr(processor, name, None) for name in processor.valid_kwargs.__annotations__
    }
    return cases(source, options, changed.PREPROCESSOR)


@walk([case for source in IMAGE_MODELS for case in preprocessor_cases(source)])
def test_preprocessor(source, option, settings):
    update(MODEL / "preprocessor_config.json", settings)
    check(option, pixels, lambda: predict("image", {"image": str(IMAGE)}))


@walk(cases(LLAMA, hf.GenerationConfig().to_dict(), changed.GENERATION))
def test_generation(source, option, settings):
    # The chat format's end token ends a text too.
    update(MODEL / "generation_config.json", {"eos_token_id": [0, 2], "pad_token_id": 0} | settings)
    prompt, length = "the cat", 12

    def theirs():
        tokenizer = hf.AutoTokenizer.from_pretrained(MODEL)
        tokens = tokenizer(prompt, return_tensors="pt")
        model = hf.AutoModelForCausalLM.from_pretrained(MODEL)
        options = {"max_new_tokens": length, "return_dict_in_generate": False}
        return model.generate(**tokens, **options, tokenizer=tokenizer)[0, len(tokens[0]) :]

    def ours():
        result = trainer("generate", f"--prompt={prompt}", f"--max_length={length}", "--json")
        return json.loads(result)["samples"][0]["ids"]

    check(option, theirs, ours, tolerance=0)


@walk(cases(LLAMA, peft.LoraConfig().to_dict(), changed.ADAPTER))
def test_adapter(source, option, settings):
    update(MODEL / "adapter/adapter_config.json", settings)

    def theirs():
        base = hf.AutoModelForCausalLM.from_pretrained(MODEL)
        tokens = hf.AutoTokenizer.from_pretrained(MODEL)(TEXT, return_tensors="pt")
        return peft.PeftModel.from_pretrained(base, MODEL / "adapter")(**tokens).logits

    check(option, theirs, lambda: predict("logits", {"text": TEXT}, f"--adapter={MODEL}/adapter"))


def compare_embedders(option):
    """It compares an embedding, and the scores of a search."""
    documents = ["a dog", "not on the mat, a cat"]

    def theirs():
        model = SentenceTransformer(str(MODEL), device="cpu")
        scores = model.similarity(model.encode_query([TEXT]), model.encode_document(documents))
        return [*model.encode(TEXT), *scores[0]]

    def ours():
        vector = predict("embedding", {"text": TEXT}, "--truncate")
        candidates = write_rows("candidates.jsonl", *({"text": text} for text in documents))
        found = trainer("nearest", "--input=in.jsonl", f"--candidates={candidates}", "--truncate")
        matches = sorted(json.loads(found)["nearest"], key=lambda match: match["index"])
        return [*vector.ravel(), *(match["score"] for match in matches)]

    check(option, theirs, ours)


def sentence_cases():
    model = SentenceTransformer(str(HERE / EMBEDDER), device="cpu", truncate_dim=5)
    options = model._get_model_config()
    for kind in changed.MODULE_FILES:
        options |= parameters_of(getattr(modules, kind).__init__)
    return cases(EMBEDDER, options, changed.SENTENCES)


@walk(sentence_cases())
def test_sentence_modules(source, option, settings):
    prompts = {"query": "is a ", "document": "the ", "other": "cafe, "}
    update(MODEL / "config_sentence_transformers.json", {"prompts": prompts})
    update(MODEL / "1_Pooling/config.json", {"pooling_mode": "mean"})
    for key, value in settings.items():
        files = [
            file
            for kind, file in changed.MODULE_FILES.items()
            if key in parameters_of(getattr(modules, kind).__init__)
        ]
        for file in files or ["config_sentence_transformers.json"]:
            update(MODEL / file, {key: value})
    dense = read(MODEL / "2_Dense/config.json")
    modes = read(MODEL / "1_Pooling/config.json")["pooling_mode"]
    dense["in_features"] = 8 * (1 if isinstance(modes, str) else len(modes))
    shapes = ["in_features", "out_features", "bias", "use_residual"]
    module = modules.Dense(**{key: dense[key] for key in shapes if key in dense})
    module.save_torch_weights(str(MODEL / "2_Dense"))
    update(MODEL / "2_Dense/config.json", dense)
    compare_embedders(option)


@pytest.mark.parametrize(
    "kind", [name for name in modules.__all__ if name not in changed.MODULE_FILES]
)
def test_further_module(kind):
    copy_model(EMBEDDER)
    listed = read(MODEL / "modules.json")
    full_name = f"{modules.__name__}.{kind}"
    listed.append({"idx": 4, "name": "4", "path": "4", "type": full_name})
    (MODEL / "modules.json").write_text(json.dumps(listed))
    (MODEL / "4").mkdir()
    if kind not in changed.FURTHER_MODULES:
        with pytest.raises(RefusedError, match=kind):
            predict("embedding", {"text": TEXT})
        return
    module = getattr(modules, kind)(*changed.FURTHER_MODULES[kind])
    randomize(module)
    module.save(str(MODEL / "4"))
    compare_embedders(kind)


@pytest.mark.parametrize(
    "source", [DECODERS[0], LLAMA, "tiny_decoders/qwen3", "tiny_decoders/qwen2"]
)
def test_embedder_that_looks_ahead(source):
    copy_model(source)
    (MODEL / "chat_template.jinja").unlink()
    update(MODEL / "config.json", {"is_causal": False})
    update(MODEL / "tokenizer_config.json", {"pad_token": "<|endoftext|>"})
    SentenceTransformer(str(MODEL), device="cpu").save(str(MODEL), create_model_card=False)
    compare_embedders("is_causal")


def test_embedder_that_is_an_adapter():
    shutil.copytree(HERE / EMBEDDER, "base")
    encoder = modules.Transformer(str(Path("base").absolute()), max_seq_length=20)
    model = SentenceTransformer(
        modules=[encoder, modules.Pooling(8, "max")],
        prompts={"query": "is a dog not a cat, "},
        similarity_fn_name="manhattan",
        device="cpu",
    )
    model.add_adapter(peft.LoraConfig(target_modules=["query"], init_lora_weights=False))
    model.save(str(MODEL), create_model_card=False)
    assert not (MODEL / "config.json").exists()
    predict("embedding", {"text": TEXT})
    compare_embedders("adapter")
