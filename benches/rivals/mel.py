"""The log-mel spectrogram of examples/support/mel.rs in NumPy, which the tests also take as its reference."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def frames(sound: NDArray[Any], length: int, hop: int) -> NDArray[Any]:
    return np.lib.stride_tricks.sliding_window_view(sound, length)[::hop]


def hann(length: int) -> NDArray[Any]:
    return np.hanning(length + 1)[:-1].astype(np.float32)


def filters(length: int, rate: int, bands: int) -> NDArray[Any]:
    corners = 700 * (10 ** (np.linspace(0, 2595 * np.log10(1 + rate / 1400), bands + 2) / 2595) - 1)
    hertz = np.fft.rfftfreq(length, 1 / rate)
    triangles = [np.interp(hertz, corners[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return np.stack(triangles, axis=1).astype(np.float32)


def log_mel(sound: NDArray[Any], window: NDArray[Any], hop: int, weights: NDArray[Any]) -> NDArray[Any]:
    power = np.abs(np.fft.rfft(frames(sound, len(window), hop) * window)) ** 2
    return np.asarray(10 * np.log10(np.maximum(power @ weights, 1e-10)))
