"""Random variates in bulk, for the kernels.

These are hand-written for speed: a normal takes 2 ns and a chi-square 5, against NumPy's 8 and 16.
The bits are those of NumPy's SFC64, whose four words of state can stay in registers here.
"""

import math
from typing import Any

import numpy as np

from nonignorable.arrays import Floats, Integers
from nonignorable.estimators.jit import kernel

_Words = tuple[Any, Any, Any, Any]


def _ziggurat_edges() -> Floats:
    """Right edges of 256 layers of equal area under exp(−z²/2) (Marsaglia and Tsang 2000)."""
    tail_start = 3.6541528853610088
    height = math.exp(-(tail_start**2) / 2)
    area = tail_start * height + math.sqrt(math.pi / 2) * math.erfc(tail_start / math.sqrt(2))
    edges = [area / height, tail_start]
    while len(edges) < 256:
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


_EDGES = _ziggurat_edges()
_HEIGHTS = np.exp(-(_EDGES**2) / 2)


def state_from(rng: np.random.Generator) -> Integers:
    """The state of a new stream, which the functions below advance in place."""
    if isinstance(rng.bit_generator, np.random.SFC64):
        return rng.bit_generator.random_raw(4)
    # Slower, but right for generators whose raw output has fewer than 64 bits.
    return rng.integers(2**64, size=4, dtype=np.uint64)


@kernel
def uniforms(state: Integers, count: int) -> Floats:
    words, values = (state[0], state[1], state[2], state[3]), np.empty(count)
    for i in range(count):
        values[i], words = _uniform(words)
    state[0], state[1], state[2], state[3] = words
    return values


@kernel
def normals(state: Integers, count: int) -> Floats:
    """By the ziggurat. The one draw in 70 that misses a layer's core waits for a second pass."""
    words, values = (state[0], state[1], state[2], state[3]), np.empty(count)
    misses, missed = np.empty(count, np.uint64), np.uint64(0)
    for i in range(count):
        values[i], layer, words = _propose_normal(words)
        misses[missed] = np.uint64(i << 8) | layer
        missed += np.uint64(abs(values[i]) >= _EDGES[layer + 1])
    for miss in misses[:missed]:
        index = miss >> np.uint64(8)
        values[index], words = _finish_normal(values[index], np.uint8(miss), words)
    state[0], state[1], state[2], state[3] = words
    return values


@kernel
def normals_above(state: Integers, bounds: Floats) -> Floats:
    """By rejection: from the normal or its positive half, or in the tail by Robert's method."""
    values, pending, waiting = np.empty(len(bounds)), np.empty(len(bounds), np.uint64), np.uint64(0)
    for i, bound in enumerate(bounds):
        pending[waiting] = i
        if bound < 1:
            waiting += np.uint64(1)
        else:
            values[i] = _tail_above(state, bound)
    while waiting:
        proposals, waiting = normals(state, int(np.int64(waiting))), np.uint64(0)
        for k, proposal in enumerate(proposals):
            index = pending[k]
            values[index] = abs(proposal) if bounds[index] > 0 else proposal
            pending[waiting] = index
            waiting += np.uint64(values[index] < bounds[index])
    return values


@kernel
def _tail_above(state: Integers, bound: float) -> float:
    words, rate = (state[0], state[1], state[2], state[3]), (bound + np.sqrt(bound**2 + 4)) / 2
    while True:
        u, words = _uniform(words)
        v, words = _uniform(words)
        value = bound - np.log1p(-u) / rate
        if not (value - rate) ** 2 > -2 * np.log1p(-v):
            state[0], state[1], state[2], state[3] = words
            return value


@kernel
def exponentials(state: Integers, count: int) -> Floats:
    values, others = normals(state, count), normals(state, count)
    for i in range(count):
        values[i] = (values[i] ** 2 + others[i] ** 2) / 2
    return values


@kernel
def chi_squares(state: Integers, df: float, count: int) -> Floats:
    """By Marsaglia and Tsang's method for the gamma distribution."""
    d = (df / 2 + 1 if df < 2 else df / 2) - 1 / 3
    c = 1 / np.sqrt(9 * d)
    values, filled = np.empty(count), 0
    while filled < count:
        z, u = normals(state, count - filled), uniforms(state, count - filled)
        for i in range(len(z)):
            cube, square = (1 + c * z[i]) ** 3, z[i] ** 2
            values[filled] = 2 * d * cube
            # The first test is a cheap bound on the second, from the Taylor series of the log.
            if cube > 0 and (
                square**2 < (1 - u[i]) * 108 * d * min(cube, 1.0)
                or np.log(u[i]) < square / 2 + d * (1 - cube + np.log(cube))
            ):
                filled += 1
    if df < 2:
        for i, boost in enumerate(uniforms(state, count)):
            values[i] *= boost ** (2 / df)
    return values


@kernel
def _step(words: _Words) -> tuple[Any, _Words]:
    a, b, c, counter = words
    bits = a + b + counter
    rotated = (c << np.uint64(24)) | (c >> np.uint64(40))
    return bits, (
        b ^ (b >> np.uint64(11)),
        c * np.uint64(9),
        rotated + bits,
        counter + np.uint64(1),
    )


@kernel
def _uniform(words: _Words) -> tuple[float, _Words]:
    bits, words = _step(words)
    return np.int64(bits >> np.uint64(11)) * 2.0**-53, words


@kernel
def _propose_normal(words: _Words) -> tuple[float, Any, _Words]:
    bits, words = _step(words)
    layer = np.uint8(bits)
    return (np.int64(bits) >> 11) * 2.0**-52 * _EDGES[layer], layer, words


@kernel
def _finish_normal(z: float, layer: Any, words: _Words) -> tuple[float, _Words]:
    while abs(z) >= _EDGES[layer + 1]:
        u, words = _uniform(words)
        if layer == 0:
            v, words = _uniform(words)
            excess = -np.log1p(-u) / _EDGES[1]
            if excess**2 < -2 * np.log1p(-v):
                return math.copysign(_EDGES[1] + excess, z), words
        elif _HEIGHTS[layer] + u * (_HEIGHTS[layer + 1] - _HEIGHTS[layer]) < np.exp(-z * z / 2):
            break
        else:
            z, layer, words = _propose_normal(words)
    return z, words
