"""Checks the encoder's vectors against onnxruntime's, and prints both speeds. It fetches both models."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Padding, Tokenizer, Truncation

MODEL = "Xenova/all-MiniLM-L6-v2"
TOLERANCE = 1e-5
TURN, TURNS = 0.3, 7
TEXTS = ["A cat sleeps in the sun.", "Ünïcode, numbers (3.14) and 漢字", "", "a long text, cut short " * 80]

Inputs = dict[str, Any]


def session_of(threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)


def encode(session: onnxruntime.InferenceSession, inputs: Inputs) -> NDArray[np.float32]:
    [states] = session.run(None, inputs | {"token_type_ids": np.zeros_like(inputs["input_ids"])})
    total = np.einsum("stf,st->sf", states, inputs["attention_mask"].astype(np.float32))
    return np.asarray(total / np.linalg.norm(total, axis=1, keepdims=True))


def seconds_of(session: onnxruntime.InferenceSession, inputs: Inputs) -> float:
    times: list[float] = []
    while sum(times) < TURN:
        start = time.perf_counter()
        encode(session, inputs)
        times.append(time.perf_counter() - start)
    # Its threads spin for a while after a call, which would slow the other side.
    time.sleep(0.2)
    return statistics.median(times)


def difference(path: str, want: NDArray[np.float32]) -> float:
    got = np.load(path)
    np.testing.assert_allclose(got, want, rtol=0, atol=TOLERANCE, strict=True)
    return float(np.abs(got - want).max())


def check_texts(program: str, folder: str) -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    rows = tokenizer.encode_batch(TEXTS, padding=Padding(), truncation=Truncation(max_length=256))
    inputs = {
        "input_ids": np.array([row.ids for row in rows]),
        "attention_mask": np.array([row.attention_mask for row in rows]),
    }
    subprocess.run([program, f"{folder}/texts.npy", *TEXTS], check=True)
    largest = difference(f"{folder}/texts.npy", encode(session_of(1), inputs))
    print(f"{len(TEXTS)} texts differ by {largest:.1e}\n")


def race(program: str, folder: str, threads: int, shape: tuple[int, int]) -> None:
    path, session = f"{folder}/inputs.npz", session_of(threads)
    ids = np.random.default_rng(0).integers(1000, 30000, shape)
    inputs: Inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
    np.savez(path, **inputs)
    environment, turns = os.environ | {"RAYON_NUM_THREADS": str(threads)}, []
    with subprocess.Popen(
        [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    ) as server:
        assert server.stdin and server.stdout
        for _ in range(TURNS):
            print(path, file=server.stdin, flush=True)
            turns.append((float(server.stdout.readline()), seconds_of(session, inputs)))
    ours, theirs = np.min(turns, axis=0)
    cells = f"{ours * 1e3:.2f} ms | {theirs * 1e3:.2f} ms | {theirs / ours:.2f}"
    largest = difference(f"{path}.npy", encode(session, inputs))
    print(f"| {shape[0]} by {shape[1]} | {threads} | {cells} | {largest:.1e} |")


def main() -> None:
    build = ["cargo", "build", "--release", "--bin", "serve", "--message-format", "json-render-diagnostics"]
    messages = subprocess.check_output(build, cwd=Path(__file__).parent).splitlines()
    [program] = filter(None, (json.loads(message).get("executable") for message in messages))
    with tempfile.TemporaryDirectory() as folder:
        check_texts(program, folder)
        print("| Sentences by tokens | Threads | tensor_expr | onnxruntime | Ratio | Largest difference |")
        print("|---|--:|--:|--:|--:|--:|")
        for threads in sorted({1, os.cpu_count() or 1}):
            for shape in [(1, 16), (8, 128)]:
                race(program, folder, threads, shape)


if __name__ == "__main__":
    main()
