"""Reading and writing through index arrays and masks. numexpr cannot index."""

import jax.numpy as jnp
import numba
import numpy as np
from numba import prange

from contest import Contest
from inputs import Array, Inputs, empty

# NumPy widens an index to `intp` before using it. Blocks of this many elements keep that copy in cache.
BLOCK = 1 << 15


def lookup(inputs: Inputs) -> Contest:
    def blocked(out: Array, img: Array, table: Array) -> None:
        target, x = out.reshape(-1), img.reshape(-1)
        for start in range(0, len(x), BLOCK):
            # The default mode copies the output, so that it can be left alone after a bad index.
            table.take(x[start : start + BLOCK], out=target[start : start + BLOCK], mode="wrap")

    def loop(out: Array, img: Array, table: Array) -> None:
        target, x = out.reshape(-1), img.reshape(-1)
        for i in prange(len(x)):
            target[i] = table[x[i]]

    img = inputs.image()
    contest = Contest(empty(img.shape, np.uint8), (img, inputs.uniform((256,), 0, 256, np.uint8)))
    contest.numpy(blocked)
    contest.numba(loop)
    contest.jax(lambda img, table: table.at[img].get(mode="promise_in_bounds"))
    return contest


def embedding(inputs: Inputs) -> Contest:
    def loop(out: Array, table: Array, ids: Array) -> None:
        for i in prange(len(ids)):
            target, row = out[i], table[ids[i]]
            for j in range(len(row)):
                target[j] = row[j]

    table, ids = inputs.floats(50257, 384), inputs.uniform((8192,), 0, 50257, np.uint32)
    out = empty((8192, 384))
    contest = Contest(out, (table, ids), streams=True, footprint=2 * out.nbytes)
    contest.numpy(lambda out, table, ids: table.take(ids, axis=0, out=out, mode="wrap"))
    contest.numba(loop)
    contest.jax(lambda table, ids: table.at[ids].get(mode="promise_in_bounds"))
    return contest


def histogram(inputs: Inputs) -> Contest:
    parts = numba.get_num_threads()

    def blocked(hist: Array, img: Array) -> None:
        x = img.reshape(-1)
        for start in range(0, len(x), BLOCK):
            hist += np.bincount(x[start : start + BLOCK], minlength=256).astype(np.uint32)

    def loop(hist: Array, img: Array) -> None:
        x, counts = img.reshape(-1), np.zeros((parts, 256), np.uint32)
        for part in prange(parts):
            own = counts[part]
            for value in x[part * len(x) // parts : (part + 1) * len(x) // parts]:
                own[value] += np.uint32(1)
        for part in range(parts):
            for value in range(256):
                hist[value] += counts[part, value]

    contest = Contest(empty((256,), np.uint32), (inputs.image(),), in_place=True)
    contest.numpy(blocked)
    contest.numba(loop)
    contest.jax(lambda hist, img: hist.at[img].add(1, mode="promise_in_bounds"))
    return contest


def scatter_add(inputs: Inputs) -> Contest:
    def flat(out: Array, rows: Array, ids: Array) -> None:
        # `add.at` has a fast path only for one axis.
        width = rows.shape[1]
        for start in range(0, len(ids), 256):
            positions = ids[start : start + 256, None].astype(np.intp) * width + np.arange(width)
            np.add.at(out.reshape(-1), positions.reshape(-1), rows[start : start + 256].reshape(-1))

    parts = numba.get_num_threads()

    def loop(out: Array, rows: Array, ids: Array) -> None:
        # Each part takes the rows that land in it, so none are shared.
        for part in prange(parts):
            first, end = part * len(out) // parts, (part + 1) * len(out) // parts
            for i in range(len(ids)):
                if first <= ids[i] < end:
                    target, row = out[ids[i]], rows[i]
                    for j in range(len(row)):
                        target[j] += row[j]

    rows, ids = inputs.floats(32768, 128), inputs.uniform((32768,), 0, 4096, np.uint32)
    contest = Contest(empty((4096, 128)), (rows, ids), streams=True, in_place=True)
    contest.numpy(flat)
    contest.numba(loop)
    contest.jax(lambda out, rows, ids: out.at[ids].add(rows, mode="promise_in_bounds"))
    return contest


def mask_fill(inputs: Inputs) -> Contest:
    def branchless(out: Array, mask: Array) -> None:
        bits = out.view(np.uint32)
        bits *= ~mask

    def loop(out: Array, mask: Array) -> Array:
        bits, hits = out.view(np.uint32), mask.view(np.uint8)
        for i in prange(len(out)):
            bits[i] &= np.uint32(hits[i] - 1)
        # A parallel loop that writes only through a view is removed as dead, unless the view is used.
        return bits.view(np.float32)

    out = inputs.floats(1 << 22)
    mask = inputs.uniform(out.shape, 0, 2, np.uint8).view(bool)
    contest = Contest(out, (mask,), streams=True, in_place=True)
    contest.numpy(branchless)
    contest.numexpr("where(mask, zero, x)", mask=mask, zero=0.0, x=out)
    contest.numba(loop)
    contest.jax(lambda out, mask: jnp.where(mask, 0, out))
    return contest


ROWS = [lookup, embedding, histogram, scatter_add, mask_fill]
