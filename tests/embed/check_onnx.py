"""Runs our ONNX files in ONNX Runtime, and compares them with `paddle_trainer predict`.

It covers each example, trained on made-up data, and the network of each PyTorch reference case,
which between them have every layer with every option. It also covers a batch with one very long
sequence and, if one is given, the plugin of examples/embed/layer.

Usage: check_onnx.py PADDLE_TRAINER [LIBSOFT_CAP]
"""

import csv
import json
import random
import re
import resource
import struct
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

ROOT = Path(__file__).resolve().parents[2]
TRAINER = Path(sys.argv[1]).resolve()
TOLERANCE = 1e-4
WORDS = ["the", "a", "card", "rate", "lost", "my", "what", "is", "of", "money", "send", "abroad"]


def trainer(folder, *arguments):
    command = [TRAINER, *arguments, "--threads=1", "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{' '.join(map(str, command))}\n{done.stderr}"
    return json.loads(done.stdout.splitlines()[-1])


def predict(folder, model, data, *flags):
    trainer(folder, "predict", *model, f"--input={data}", "--output=out.safetensors", *flags)
    return load_file(folder / "out.safetensors")


def is_state(name):
    return name.endswith((".h", ".c"))


class Exported:
    def __init__(self, folder, model):
        trainer(folder, "export", *model, "--output=model.onnx")
        onnx.checker.check_model(folder / "model.onnx", full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(folder / "model.onnx", options)
        self.shapes = {each.name: each.shape for each in self.session.get_inputs()}
        self.data = [name for name in self.shapes if not is_state(name)]
        self.layers = [name for name in self.data if not name.endswith(".lengths")]

    def run(self, tensors, samples, state=None):
        feed = {
            name: np.zeros([shape[0], samples, shape[2]], np.float32)
            for name, shape in self.shapes.items()
            if is_state(name)
        }
        for name in self.data:
            is_float = tensors[name].dtype.kind == "f"
            feed[name] = tensors[name].astype(np.float32 if is_float else np.int64)
        names = [each.name for each in self.session.get_outputs()]
        return dict(zip(names, self.session.run(None, feed | (state or {})), strict=True))


def some_samples(tensors, first, count):
    part = {}
    for name, values in tensors.items():
        lengths = tensors.get(f"{name}.lengths", np.ones(len(values), int))
        part[name] = values[lengths[:first].sum() : lengths[: first + count].sum()]
    return part


def largest_difference(got, expected):
    assert got.shape == expected.shape, f"{got.shape} is not {expected.shape}"
    np.testing.assert_allclose(got, expected, rtol=0, atol=TOLERANCE, equal_nan=False)
    return float(np.abs(got - expected).max(initial=0))


def compare(folder, model, exported, tensors, samples):
    save_file(tensors, folder / "batch.safetensors")
    expected = predict(folder, model, "batch.safetensors")
    got = exported.run(tensors, samples)
    names = [name for name in expected if not name.endswith(".lengths")]
    return max(largest_difference(got[name], expected[name]) for name in names)


def compare_step_by_step(exported, tensors):
    """Carrying the state from step to step gives what the whole sequences give."""
    [name] = exported.layers
    lengths = tensors[f"{name}.lengths"]
    starts = np.cumsum(lengths) - lengths
    whole = exported.run(tensors, len(lengths))
    state = None
    for time in range(lengths.max()):
        rows = (starts + time)[time < lengths]
        step = {name: tensors[name][rows], f"{name}.lengths": time < lengths}
        got = exported.run(step, len(lengths), state)
        largest_difference(got["probabilities"], whole["probabilities"][rows])
        state = {key.replace(".next_", "."): got[key] for key in got if ".next_" in key}
    for key, values in state.items():
        largest_difference(values, whole[key.replace(".", ".next_")])


def grey_png(rows):
    chunks = [
        b"IHDR" + struct.pack(">IIB4x", len(rows[0]), len(rows), 8),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows)),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def make_data(folder, config):
    """Returns the name of a new file that the config can train on."""
    text = re.sub("#.*", "", config.read_text())
    generator = random.Random(1)

    def sentence():
        return " ".join(generator.choices(WORDS, k=generator.randint(1, 9)))

    if re.search(r"\btokens {", text):
        (folder / "data.txt").write_text("".join(sentence() + "\n" for _ in range(200)))
        return "data.txt"
    if "image {" in text and "label {" in text:
        for number in range(40):
            path = folder / "pictures" / WORDS[number % 3] / f"{number}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(grey_png([generator.randbytes(8) for _ in range(8)]))
        return "pictures"
    if shape := re.search(r"data { shape: (\[.*?\])", text):
        numbers = np.random.default_rng(1)
        images = numbers.random([64, *json.loads(shape[1])], np.float32)
        save_file({"image": images, "label": np.arange(64) % 10}, folder / "data.safetensors")
        return "data.safetensors"
    if "tags {" in text:
        lines = (f"{word} {'B-X' if word == 'card' else 'O'}\n" for word in WORDS * 30)
        ends = ("\n" * (generator.random() < 0.2) for _ in WORDS * 30)
        (folder / "data.conll").write_text("".join(map(str.__add__, lines, ends)))
        return "data.conll"
    if "history {" in text:
        rows = (f"u{generator.randrange(30)},{generator.choice(WORDS)},{i}\n" for i in range(400))
        (folder / "data.csv").write_text("user,item,time\n" + "".join(rows))
        return "data.csv"
    if "window {" in text:
        hours = np.arange("2025-01-01T00:00", "2025-02-10T00:00", 60, dtype="datetime64[m]")
        rows = [[hour, generator.random(), i % 7] for i, hour in enumerate(hours.repeat(7))]
        with (folder / "data.csv").open("w") as file:
            csv.writer(file).writerows([["time", "value", "series"], *rows])
        return "data.csv"
    # A column for each name in the config. Digits serve as numbers, categories and labels alike.
    columns = sorted(set(re.findall(r'"([^"]*)"', text)))
    with (folder / "data.csv").open("w") as file:
        rows = [
            [sentence() if c in ("text", "definition") else generator.randrange(5) for c in columns]
            for _ in range(1000)
        ]
        csv.writer(file).writerows([columns, *rows])
    return "data.csv"


def check_example(folder, config):
    data = make_data(folder, config)
    files = [f"--train_data={data}", f"--test_data={data}"]
    trainer(folder, "train", f"--config={config}", *files, "--num_passes=2", "--save_dir=run")
    model = ["--model=run/model.safetensors"]
    trainer(folder, "export", *model, "--output=half.safetensors", "--dtype=f16")
    wide, half = load_file(folder / "run/model.safetensors"), load_file(folder / "half.safetensors")
    assert any(values.dtype == np.float16 for values in half.values())
    for name, values in wide.items():
        np.testing.assert_array_equal(half[name], values.astype(half[name].dtype))

    exported = Exported(folder, model)
    tensors = predict(folder, model, data, f"--layers={','.join(exported.layers)}")
    if any(map(is_state, exported.shapes)):
        compare_step_by_step(exported, some_samples(tensors, 0, 7))
    return max(compare(folder, model, exported, some_samples(tensors, 0, n), n) for n in (1, 7))


def check_case(folder, path):
    with safe_open(path, "numpy") as file:
        (folder / "net.prototxt").write_text(file.metadata()["config"])
    model = [f"--model={path}", "--config=net.prototxt"]
    exported = Exported(folder, model)
    stored = load_file(path)
    tensors = {name: stored[f"batch0/{name}"] for name in exported.data}
    first = exported.layers[0]
    lengths = tensors.get(f"{first}.lengths")
    samples = len(tensors[first] if lengths is None else lengths)
    difference = compare(folder, model, exported, tensors, samples)
    if lengths is not None and 0 in lengths:  # A batch with no step at all.
        compare(folder, model, exported, some_samples(tensors, list(lengths).index(0), 1), 1)
    return difference


def train_briefly(folder, layers, tensors, *flags):
    """Returns the flags that name the model."""
    (folder / "net.prototxt").write_text(
        f"model {{ {layers} }} optimizer {{ learning_rate: 0.01 }}"
    )
    save_file(tensors, folder / "data.safetensors")
    data = "--train_data=data.safetensors"
    trainer(folder, "train", "--config=net.prototxt", data, "--save_dir=run", *flags)
    return ["--model=run/model.safetensors", *flags]


EVERY_SEQUENCE_LAYER = """
layer { name: "words" type: "data" data { vocab_size: 50 sequence: true } }
layer { name: "label" type: "data" data { vocab_size: 2 } }
layer { name: "bag" type: "lookup" input: "words" size: 256 lookup { pool: MAX } }
layer { name: "a" type: "lookup" input: "words" size: 8 }
layer { name: "b" type: "position" input: "a" position { max_length: 4000 } }
layer { name: "c" type: "attention" input: "b" attention { heads: 2 causal: true } }
layer {
  name: "d" type: "dot_product_attention" input: ["a", "b", "c"]
  dot_product_attention { heads: 2 relative_buckets: 8 }
}
layer { name: "e" type: "lstm" input: "d" size: 64 lstm { bidirectional: true } }
layer { name: "f" type: "sequence_conv" input: "e" size: 256 }
layer { name: "g" type: "sequence_pool" input: "f" }
layer { name: "h" type: "add" input: ["bag", "g"] }
layer { name: "logits" type: "fc" input: "h" }
layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "label"] }
output: ["d", "logits"]
"""


def check_long_sequence(folder, _):
    """Padding this batch would take 2 GB for each wide layer, and 64 GB for attention's scores."""
    numbers = np.random.default_rng(1)

    def batch(lengths):
        words = numbers.integers(50, size=sum(lengths))
        labels = np.arange(len(lengths)) % 2
        return {"words": words, "words.lengths": np.array(lengths), "label": labels}

    model = train_briefly(folder, EVERY_SEQUENCE_LAYER, batch([3, 5, 2, 4]))
    lengths = numbers.integers(6, size=500)
    lengths[[0, 200, 201]] = [300, 4000, 129]
    difference = compare(folder, model, Exported(folder, model), batch(lengths), len(lengths))
    peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"With one long sequence, this process peaked at {peak_megabytes} MB.")
    assert peak_megabytes < 500
    return difference


def check_large_target(folder, _):
    """In float32, these predictions would be multiples of 256."""
    (folder / "net.prototxt").write_text("""
    model {
      layer { name: "x" type: "data" data { shape: 1 } }
      layer { name: "time" type: "data" data { numbers {} } }
      layer { name: "y" type: "fc" input: "x" }
      layer { name: "loss" type: "square_error" input: ["y", "time"] }
    }
    optimizer { type: "sgd" learning_rate: 0.4 } num_passes: 20
    """)
    (folder / "data.csv").write_text("x,time\n-1,4000000001\n1,4000000011\n")
    trainer(folder, "train", "--config=net.prototxt", "--train_data=data.csv", "--save_dir=run")
    exported = Exported(folder, ["--model=run/model.safetensors"])
    predicted = exported.run({"x": np.array([[0.5]], np.float32)}, 1)["y"]
    return largest_difference(predicted, np.array([[4000000008.5]]))


def check_table(folder, target):
    """The network that `init` writes."""
    rows = [
        f"{i % 9 or ''},w{i % 4},2025-03-{i % 28 + 1:02},{i % 7 / 2},c{i % 3}" for i in range(99)
    ]
    (folder / "data.csv").write_text("\n".join(["size,area,day,price,kind", *rows]))
    trainer(folder, "train", "--train_data=data.csv", f"--target={target}", "--save_dir=run")
    model = ["--model=run/model.safetensors"]
    exported = Exported(folder, model)
    tensors = predict(folder, model, "data.csv", f"--layers={','.join(exported.layers)}")
    [(name, expected)] = predict(folder, model, "data.csv").items()
    return largest_difference(exported.run(tensors, len(rows))[name], expected)


def check_plugin(folder, plugin):
    layers = """
    layer { name: "x" type: "data" data { shape: [2, 3] } }
    layer { name: "target" type: "data" data { shape: 1 } }
    layer { name: "capped" type: "soft_cap" input: "x" [example.soft_cap] { limit: 2 } }
    layer { name: "y" type: "fc" input: "capped" }
    layer { name: "loss" type: "square_error" input: ["y", "target"] }
    output: ["capped", "y"]
    """
    x = np.linspace(-9, 9, 42, dtype=np.float32).reshape(7, 2, 3)
    tensors = {"x": x, "target": np.ones([7, 1], np.float32)}
    model = train_briefly(folder, layers, tensors, f"--plugin={plugin}")
    exported = Exported(folder, model)
    largest_difference(exported.run(tensors, 7)["capped"], 2 * np.tanh(x / 2))
    return compare(folder, model, exported, tensors, 7)


def check_all(check, paths):
    def in_a_folder(path):
        with tempfile.TemporaryDirectory() as folder:
            try:
                return check(Path(folder), path)
            except Exception as error:
                print(f"{path.name}: {error}", file=sys.stderr)
                return np.inf

    with ThreadPoolExecutor(2) as threads:
        return max(threads.map(in_a_folder, paths))


def main():
    # tests/published checks the examples that download a model.
    examples = sorted(set(ROOT.glob("examples/*.prototxt")) - set(ROOT.glob("examples/finetune_*")))
    for kind, check, paths in [
        # This comes first, because it reads the peak memory of the process.
        ("batch with a long sequence", check_long_sequence, [Path("long sequence")]),
        ("large target", check_large_target, [Path("large target")]),
        ("tables", check_table, [Path("price"), Path("kind")]),
        ("plugins", check_plugin, [Path(plugin).resolve() for plugin in sys.argv[2:]]),
        ("examples", check_example, examples),
        (
            "reference cases",
            check_case,
            sorted(ROOT.glob("tests/pytorch/references/*.safetensors")),
        ),
    ]:
        if check is check_plugin and not paths:
            print("Skipped the plugin, since none was given.")
            continue
        difference = check_all(check, paths)
        print(f"{len(paths)} {kind}: the largest difference is {difference:.2g}")
        assert difference <= TOLERANCE


if __name__ == "__main__":
    main()
