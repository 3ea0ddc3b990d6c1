"""Preprocessing images of interleaved bytes, alone and in a ragged batch."""

import jax
import jax.numpy as jnp
import numpy as np
from numba import prange
from numba.typed import List

from contest import Contest
from inputs import Array, Inputs, empty

MEAN = np.array([123.7, 116.3, 103.5], np.float32)
STD = np.array([58.4, 57.1, 57.4], np.float32)
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
SIDE = 224


def to_planes(out: Array, img: Array, mean: Array, std: Array) -> None:
    """Normalises HWC into CHW. Going by channel spares NumPy an inner loop of three."""
    for channel, plane in enumerate(out):
        np.subtract(img[:, :, channel], mean[channel], plane)
        plane /= std[channel]


def normalise(inputs: Inputs) -> Contest:
    def by_rows(out: Array, img: Array, mean: Array, std: Array) -> None:
        rows = out.reshape(len(out), -1)
        np.subtract(img.reshape(rows.shape), np.tile(mean, img.shape[1]), rows)
        rows /= np.tile(std, img.shape[1])

    def loop(out: Array, img: Array, mean: Array, std: Array) -> None:
        # Statistics tiled to the length of a row make the inner loop contiguous.
        height, width = img.shape[0], 3 * img.shape[1]
        rows, targets = img.reshape(height, width), out.reshape(height, width)
        means, stds = np.empty(width, np.float32), np.empty(width, np.float32)
        for j in range(width):
            means[j], stds[j] = mean[j % 3], std[j % 3]
        for i in prange(height):
            for j in range(width):
                targets[i, j] = (np.float32(rows[i, j]) - means[j]) / stds[j]

    img = inputs.image()
    contest = Contest(empty(img.shape), (img, MEAN, STD), streams=True)
    contest.numpy(by_rows)
    contest.numexpr("(img - mean) / std", img=img, mean=np.tile(MEAN, (1920, 1)), std=np.tile(STD, (1920, 1)))
    contest.numba(loop)
    contest.jax(lambda img, mean, std: (img - mean) / std)
    return contest


def crop_mirror(inputs: Inputs) -> Contest:
    def loop(out: Array, img: Array, mean: Array, std: Array) -> None:
        width = img.shape[1]
        for i in prange(out.shape[1]):
            row = img[i + 20].reshape(-1)
            for channel in range(3):
                target, offset, scale = out[channel, i], mean[channel], std[channel]
                for j in range(width):
                    # An unsigned index needs no test for counting from the end.
                    target[j] = (np.float32(row[np.uint64(3 * (width - 1 - j) + channel)]) - offset) / scale

    img = inputs.image()
    contest = Contest(empty((3, 1040, 1920)), (img, MEAN, STD), streams=True)
    contest.numpy(lambda out, img, mean, std: to_planes(out, img[20:-20, ::-1], mean, std))
    planes = img[20:-20, ::-1].transpose(2, 0, 1)
    contest.numexpr("(img - mean) / std", img=planes, mean=MEAN[:, None, None], std=STD[:, None, None])
    contest.numba(loop)
    contest.jax(lambda img, mean, std: ((img[20:-20, ::-1] - mean) / std).transpose(2, 0, 1))
    return contest


def grey(inputs: Inputs) -> Contest:
    def weighted(img: Array) -> object:
        return LUMA[0] * img[:, :, 0] + LUMA[1] * img[:, :, 1] + LUMA[2] * img[:, :, 2]

    def as_product(out: Array, img: Array) -> None:
        for top in range(0, len(out), 16):
            np.matmul(img[top : top + 16].astype(np.float32), LUMA, out[top : top + 16])

    def loop(out: Array, img: Array) -> None:
        target, x = out.reshape(-1), img.reshape(-1)
        for i in prange(len(target)):
            red, green, blue = np.float32(x[3 * i]), np.float32(x[3 * i + 1]), np.float32(x[3 * i + 2])
            target[i] = LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue

    img = inputs.image()
    contest = Contest(empty(img.shape[:2]), (img,), streams=True)
    contest.numpy(as_product)
    red, green, blue = img.transpose(2, 0, 1)
    contest.numexpr(
        "p * red + q * green + r * blue", red=red, green=green, blue=blue, p=0.299, q=0.587, r=0.114
    )
    contest.numba(loop)
    contest.jax(weighted)
    return contest


def contrast(inputs: Inputs) -> Contest:
    def blocked(out: Array, img: Array) -> None:
        for top in range(0, len(out), 8):
            band = np.subtract(img[top : top + 8], np.float32(128))
            band *= 1.3
            band += 140.5
            out[top : top + 8] = band.clip(0, 255, band)

    def loop(out: Array, img: Array) -> None:
        target, x = out.reshape(-1), img.reshape(-1)
        for i in prange(len(x)):
            stretched = (np.float32(x[i]) - np.float32(128)) * np.float32(1.3) + np.float32(140.5)
            target[i] = np.int32(min(max(stretched, np.float32(0)), np.float32(255)))

    img = inputs.image()
    # A fused multiply-add may round a tie the other way. numexpr cannot write bytes.
    contest = Contest(empty(img.shape, np.uint8), (img,), streams=True, tolerance=0.01)
    contest.numpy(blocked)
    contest.numba(loop)
    contest.jax(lambda img: jnp.clip((img.astype(np.float32) - 128) * 1.3 + 140.5, 0, 255).astype(np.uint8))
    return contest


def ragged_crops(inputs: Inputs) -> Contest:
    def each(out: Array, images: list[Array], corners: Array, mean: Array, std: Array) -> None:
        for target, img, (top, left) in zip(out, images, corners, strict=True):
            to_planes(target, img[top : top + SIDE, left : left + SIDE], mean, std)

    def loop(out: Array, images: list[Array], corners: Array, mean: Array, std: Array) -> None:
        for sample in prange(len(out)):
            img, (top, left) = images[np.int64(sample)], corners[sample]
            for i in range(SIDE):
                row = img[top + i, left:].reshape(-1)
                red, green, blue = out[sample, 0, i], out[sample, 1, i], out[sample, 2, i]
                (m0, m1, m2), (s0, s1, s2) = mean, std
                for j in range(SIDE):
                    red[j] = (np.float32(row[3 * j]) - m0) / s0
                    green[j] = (np.float32(row[3 * j + 1]) - m1) / s1
                    blue[j] = (np.float32(row[3 * j + 2]) - m2) / s2

    def traced(images: list[jax.Array], corners: jax.Array, mean: jax.Array, std: jax.Array) -> jax.Array:
        starts = jnp.pad(corners, ((0, 0), (0, 1)))
        crops = [jax.lax.dynamic_slice(img, starts[at], (SIDE, SIDE, 3)) for at, img in enumerate(images)]
        return ((jnp.stack(crops) - mean) / std).transpose(0, 3, 1, 2)

    images = [inputs.image(inputs.integer(256, 512), inputs.integer(256, 512)) for _ in range(64)]
    corners = np.array(
        [[inputs.integer(0, img.shape[axis] - SIDE) for img in images] for axis in (0, 1)]
    ).T.copy()
    out = empty((64, 3, SIDE, SIDE))
    contest = Contest(out, (images, corners, MEAN, STD), streams=True, footprint=out.nbytes + out.size)
    contest.numpy(each)
    contest.jax(traced)
    # numba would convert a plain list on every call.
    contest.inputs = (List(images), *contest.inputs[1:])
    contest.numba(loop)
    return contest


ROWS = [normalise, crop_mirror, grey, contrast, ragged_crops]
