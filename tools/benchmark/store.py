#!/usr/bin/env python3
"""Times a store of WordNet's phrases, embedded by MiniLM in int8, beside hnswlib and FAISS.

Run it with a Python that has numpy, hnswlib and faiss-cpu, after building paddle_lite_store.
"""

import argparse
import json
import re
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import faiss
import hnswlib
import numpy as np
from numpy.typing import NDArray

from harness import MINILM, ROOT, TRAINER, Ratios, output_of, print_row, run, take_turns

Vectors = NDArray[np.float32]
# It takes an ef, and gives a query's milliseconds and the ten best scores of each.
Search = Callable[[int], tuple[float, Vectors]]
WIDTH, NEIGHBORS, EF_CONSTRUCTION, RECALL = 384, 24, 128, 0.95
EFS = [round(10 * 1.12**step) for step in range(48)]
SHARES = [100, 50, 10, 1]  # Of the documents that a filter allows, in percent.


def phrases(lines: Iterator[str], stride: int) -> Iterator[str]:
    seen = set()
    for line in lines:
        words = re.findall("[a-z]+", line.lower())
        for first in range(0, len(words) - 3, stride):
            if (phrase := " ".join(words[first : first + 5])) not in seen:
                seen.add(phrase)
                yield phrase


def make_store(folder: Path, model: Path, size: int) -> Path:
    """The vectors are embedded first, so that the graph's time stands alone."""
    store = folder / f"{size}.db"
    if store.exists():
        return store
    files = sorted(Path("/usr/share/wordnet").glob("data.*"))
    glosses = (line.partition("|")[2] for file in files for line in file.read_text().splitlines())
    with (folder / "rows.jsonl").open("w") as rows:
        for row, text in enumerate(islice(phrases(glosses, 1), size)):
            print(json.dumps({"id": row, "text": text, "group": row % 100}), file=rows)
    index = [TRAINER, "index", f"--model={model}", f"--output={store}"]
    for job, flags in [
        ("embedding", [f"--candidates={folder}/rows.jsonl", "--noapproximate"]),
        ("graph", ["--approximate"]),
    ]:
        ms, peak_mib, text = run(*index, *flags)
        print(f"{job}: {ms / 1000:.1f} s, {peak_mib:.0f} MiB; {text.splitlines()[-1]}", flush=True)
    return store


def read_vectors(store: Path) -> tuple[Vectors, NDArray[np.int64]]:
    """Also gives each one's group."""
    database = sqlite3.connect(store)
    [(count,)] = database.execute("SELECT count(*) FROM chunks")
    vectors, groups = np.empty((count, WIDTH), np.float32), np.empty(count, np.int64)
    query = """SELECT vector, id FROM chunks JOIN vectors USING (node)
        JOIN documents ON number = key >> 20 ORDER BY key"""
    for row, (vector, name) in enumerate(database.execute(query)):
        vectors[row], groups[row] = np.frombuffer(vector, np.float32), int(name) % 100
    database.close()
    return vectors, groups


def embed_queries(folder: Path, model: Path) -> Vectors:
    lines = Path("/usr/share/games/fortunes/science").read_text().splitlines()
    (folder / "queries.txt").write_text("\n".join(islice(phrases(iter(lines), 100), 500)))
    flags = [f"--model={model}", f"--input={folder}/queries.txt", "--layer=search_vector"]
    rows = output_of(TRAINER, "embed", *flags).splitlines()
    return np.array([json.loads(row)["embedding"] for row in rows], np.float32)


class Peers:
    """Each gets all the queries in one call, on one thread, so Python costs it nothing."""

    def __init__(self, store: Path, vectors: Vectors, queries: Vectors) -> None:
        self.vectors, self.queries = vectors, queries
        self.hnswlib = hnswlib.Index("ip", WIDTH)
        if (path := store.with_suffix(".hnswlib")).exists():
            self.hnswlib.load_index(str(path))
        else:
            self.hnswlib.init_index(len(vectors), NEIGHBORS, EF_CONSTRUCTION)
            self.build("hnswlib", self.hnswlib.add_items)
            self.hnswlib.save_index(str(path))
        if not (path := store.with_suffix(".faiss")).exists():
            index = faiss.IndexHNSWFlat(WIDTH, NEIGHBORS, faiss.METRIC_INNER_PRODUCT)
            index.hnsw.efConstruction = EF_CONSTRUCTION
            self.build("FAISS", index.add)
            faiss.write_index(index, str(path))
        self.faiss = faiss.read_index(str(path))
        # The same graph on 8-bit codes, whose best 20 are scored again, as ours are.
        self.codes = faiss.IndexHNSWSQ(
            WIDTH, faiss.ScalarQuantizer.QT_8bit, NEIGHBORS, faiss.METRIC_INNER_PRODUCT
        )
        self.codes.train(vectors)
        self.codes.storage.add(vectors)
        self.codes.hnsw, self.codes.ntotal = self.faiss.hnsw, len(vectors)
        faiss.omp_set_num_threads(1)

    def build(self, name: str, add: Callable[[Vectors], object]) -> None:
        start = time.perf_counter()
        add(self.vectors)
        print(f"{name}'s graph: {time.perf_counter() - start:.1f} s", flush=True)

    def timed(self, find: Callable[[], NDArray[Any]]) -> tuple[float, Vectors]:
        start = time.perf_counter()
        rows = find()
        ms = 1000 * (time.perf_counter() - start) / len(self.queries)
        scores = np.einsum("qkw,qw->qk", self.vectors[rows], self.queries)
        return ms, np.sort(np.where(rows < 0, -np.inf, scores))[:, -10:]

    def searches(self, allowed: NDArray[np.bool_]) -> dict[str, Search]:
        bits = np.packbits(allowed, bitorder="little")

        def selector() -> Any:
            return None if allowed.all() else faiss.IDSelectorBitmap(bits)

        def by_hnswlib(ef: int) -> tuple[float, Vectors]:
            self.hnswlib.set_ef(ef)
            return self.timed(lambda: self.hnswlib.knn_query(self.queries, 10, num_threads=1)[0])

        def by_faiss(index: Any, k: int, ef: int) -> tuple[float, Vectors]:
            options = faiss.SearchParametersHNSW(efSearch=ef, sel=selector())
            return self.timed(lambda: index.search(self.queries, k, params=options)[1])

        def by_scan(_ef: int) -> tuple[float, Vectors]:
            options = faiss.SearchParameters(sel=selector())
            search = partial(self.faiss.storage.search, k=10, params=options)
            return self.timed(lambda: np.vstack([search(one[None])[1] for one in self.queries]))

        found: dict[str, Search] = {
            "FAISS HNSW": partial(by_faiss, self.faiss, 10),
            "FAISS HNSW, SQ8": partial(by_faiss, self.codes, 20),
        }
        # hnswlib's filter would be a function in Python, which is no fair peer.
        if allowed.all():
            found["hnswlib"] = by_hnswlib
        return found | ({"FAISS flat": by_scan} if allowed.mean() < 0.05 else {})


def recall_of(scores: Vectors, tenth: Vectors) -> float:
    """Vectors can tie, so one counts as found if it scores as high as the exact tenth best."""
    return float((scores >= tenth[:, None] - 1e-6).mean())


def least_ef(search: Search, tenth: Vectors) -> int | None:
    low, high = 0, len(EFS)
    while low < high:
        middle = (low + high) // 2
        is_enough = recall_of(search(EFS[middle])[1], tenth) >= RECALL
        low, high = (low, middle) if is_enough else (middle + 1, high)
    return EFS[low] if low < len(EFS) else None


def compare(store: Path, model: Path, queries: Vectors, options: argparse.Namespace) -> None:
    vectors, groups = read_vectors(store)
    peers = None if options.alone else Peers(store, vectors, queries)
    command = [ROOT / "build/bin/paddle_lite_store", model, store, store.parent / "queries.f32"]
    ours = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert ours.stdin and ours.stdout
    lines = map(json.loads, ours.stdout)
    start = next(lines)
    print(f"{len(vectors)} vectors in {store.stat().st_size / 1e6:.0f} MB")
    print(f"opening: {start['open']:.0f} ms, and then a first query {start['first']:.0f} ms")
    print(f"replacing: {median(start['replace']):.1f} ms, at most {max(start['replace']):.1f} ms")
    firsts: list[float] = []

    def by_store(where: str, ef: int) -> tuple[float, Vectors]:
        print(ef, where, file=ours.stdin, flush=True)
        answer = next(lines)
        firsts.append(answer["first"])
        return answer["ms"], np.array(answer["scores"], np.float32).reshape(-1, 10)

    print_row("Allowed", "Search", "ef", "Recall", "ms", "Ours is faster by", is_header=True)
    for share in SHARES:
        allowed = groups < share
        parts = np.array_split(queries, 10)
        tenth = np.hstack(
            [np.partition((part @ vectors.T)[:, allowed], -10)[:, -10] for part in parts]
        )
        where = json.dumps({} if share == 100 else {"group": {"lt": share}})
        searches: dict[str, Search] = {"store": partial(by_store, where)}
        searches |= peers.searches(allowed) if peers else {}
        firsts.clear()
        efs = {name: least_ef(search, tenth) for name, search in searches.items()}
        timers = {name: partial(searches[name], ef) for name, ef in efs.items() if ef}
        timers["store, by default"] = partial(searches["store"], 0)
        results = take_turns(timers, options.rounds)
        for name, rounds in results.items():
            times = [ms for ms, _ in rounds]
            ratio = Ratios(times, (ms for ms, _ in results["store"]))
            recall = f"{recall_of(rounds[0][1], tenth):.3f}"
            print_row(f"{share}%", name, efs.get(name, ""), recall, f"{median(times):.3f}", ratio)
        print(f"the first query with that filter: {firsts[0]:.0f} ms", flush=True)
    print(re.findall("VmHWM.*", Path(f"/proc/{ours.pid}/status").read_text())[0])
    ours.communicate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--folder", type=Path, default=ROOT / "build/store")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    if not (model := options.folder / "minilm.safetensors").exists():
        output_of(TRAINER, "export", f"--model=hf:{MINILM}", "--dtype=int8", f"--output={model}")
    queries = embed_queries(options.folder, model)
    queries.tofile(options.folder / "queries.f32")
    for size in options.sizes:
        compare(make_store(options.folder, model, size), model, queries, options)


if __name__ == "__main__":
    main()
