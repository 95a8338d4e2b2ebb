"""Random variates in bulk for kernels, and the elementary functions that they need.

A call to the C library's log or exp would keep a loop from running on several values at once.

The variates are hand-written for speed: a normal takes under 1 ns and a χ² 2, against NumPy's 8
and 16. The bits are those of NumPy's SFC64, with many generators running side by side.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nonignorable.estimators.arrays import Floats, Integers
from nonignorable.estimators.jit import kernel, reinterpreted

_LOG = tuple(2 / (2 * k + 1) for k in range(9))[::-1]
_EXP = tuple(1 / math.factorial(k) for k in range(12))[::-1]
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(10))[::-1]
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(10))[::-1]
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_LOG_2 = math.log(2)
_Words = tuple[Any, Any, Any, Any]
_LANES = 32
_ONE_BITS = np.float64(1).view(np.uint64)


@kernel
def log(x: float) -> float:
    """Return the natural logarithm of a positive x."""
    exponent = (reinterpreted(x) - _ROOT_HALF_BITS) >> 52
    mantissa = reinterpreted(reinterpreted(x) - (exponent << 52))
    s = (mantissa - 1) / (mantissa + 1)
    return np.int32(exponent) * _LOG_2 + s * _polynomial(_LOG, s * s)


@kernel
def exp(x: float) -> float:
    """Return the exponential of x, once x is held within ±700."""
    x = min(max(x, -700.0), 700.0)
    twos = np.floor(x * (1 / _LOG_2) + 0.5)
    return _polynomial(_EXP, x - twos * _LOG_2) * reinterpreted(
        np.int64(np.int32(twos) + 1023) << 52
    )


@kernel
def point_on_circle(u: float) -> tuple[float, float]:
    """Return the cosine and sine of 2π(u − ½), for u between 0 and 1."""
    half = (u - 0.5) * np.pi
    sine = half * _polynomial(_SINE, half * half)
    cosine = _polynomial(_COSINE, half * half)
    return 1 - 2 * sine * sine, 2 * sine * cosine


@kernel
def _polynomial(coefficients: Any, x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


def state_from(rng: np.random.Generator, *count: int) -> Integers:
    """Draw the four words of state of a new stream, or of `count` streams.

    The functions below advance a state in place.
    """
    return rng.integers(2**64, size=(*count, 4), dtype=np.uint64)


def standard_normals(rng: np.random.Generator, *shape: int) -> Floats:
    """Do what `rng.standard_normal` does, several times faster for thousands of values."""
    return normals(state_from(rng), math.prod(shape)).reshape(shape)


def dirichlet(rng: np.random.Generator, weights: Sequence[Any], draws: int) -> Floats:
    """Draw shares that sum to 1, with a row for each weight and a column for each draw."""
    state = state_from(rng)
    parts = np.array([chi_squares(state, 2 * float(weight), draws) for weight in weights])
    return parts / parts.sum(axis=0)


@kernel
def random_words(state: Integers, count: int) -> Integers:
    """Draw random 64-bit words.

    For many, the stream seeds a generator in each lane, and those take turns.
    """
    rounds = -(-count // _LANES)
    if rounds <= 4:
        return _words_in_turn(state, count)
    seeds = _words_in_turn(state, 3 * _LANES)
    words = np.empty(rounds * _LANES, np.uint64)
    # A width that is not a constant keeps the loop from being unrolled in place of vectorised.
    lanes = len(words) // rounds
    a = seeds[:lanes].copy()
    b = seeds[lanes : 2 * lanes].copy()
    c = seeds[2 * lanes :].copy()
    for turn in range(rounds):
        row = words[turn * lanes :]
        for k in range(lanes):
            row[k], (a[k], b[k], c[k], _) = _step((a[k], b[k], c[k], np.uint64(turn)))
    return words[:count]


@kernel
def uniforms(state: Integers, count: int) -> Floats:
    """Draw uniform variates that lie strictly between 0 and 1."""
    words = random_words(state, count)
    values = np.empty(count)
    for i in range(count):
        values[i] = _uniform(words[i])
    return values


@kernel
def exponentials(state: Integers, count: int) -> Floats:
    words = random_words(state, count)
    values = np.empty(count)
    for i in range(count):
        values[i] = -log(_uniform(words[i]))
    return values


@kernel
def normals(state: Integers, count: int) -> Floats:
    """Draw standard normal variates, by Box and Muller's method."""
    pairs = (count + 1) // 2
    words = random_words(state, 2 * pairs)
    values = np.empty(2 * pairs)
    angles, partners = words[pairs:], values[pairs:]
    for i in range(pairs):
        radius = np.sqrt(-2 * log(_uniform(words[i])))
        cosine, sine = point_on_circle(_uniform(angles[i]))
        values[i], partners[i] = radius * cosine, radius * sine
    return values[:count]


@kernel
def chi_squares(state: Integers, df: float, count: int) -> Floats:
    """Draw χ² variates, by Marsaglia and Tsang's method for the gamma distribution."""
    d = (df / 2 + 1 if df < 2 else df / 2) - 1 / 3
    c = 1 / np.sqrt(9 * d)
    values, filled = np.empty(count), 0
    while filled < count:
        # A few to spare, so that one pass usually suffices.
        batch = int((count - filled) * (1 + 0.05 / d)) + 4
        drawn = normals(state, batch)
        tests = exponentials(state, batch)
        for i in range(batch):
            cube = (1 + c * drawn[i]) ** 3
            margin = tests[i] + drawn[i] ** 2 / 2 + d * (1 - cube + log(max(cube, 1e-300)))
            drawn[i] = 2 * d * cube if margin > 0 else 0.0
        for i in range(batch):
            values[np.uint64(filled)] = drawn[i]
            filled += drawn[i] > 0
            if filled == count:
                break
    if df < 2:
        for i, boost in enumerate(uniforms(state, count)):
            values[i] *= boost ** (2 / df)
    return values


@kernel
def normals_above(state: Integers, bounds: Floats) -> Floats:
    """Draw a standard normal variate above each of the `bounds`, by rejection.

    Proposals come from the normal or its positive half, or in the tail by Robert's method.
    """
    values = np.empty(len(bounds))
    pending = np.empty(len(bounds), np.uint32)
    # Counting rejections, not branching on them, spares the processor wrong guesses.
    supply = normals(state, len(bounds) * 3 // 2 + 8)
    spent = len(bounds)
    waiting = 0
    for i in range(len(bounds)):
        values[i] = abs(supply[i]) if bounds[i] > 0 else supply[i]
    for i in range(len(bounds)):
        pending[np.uint64(waiting)] = i
        waiting += values[i] < bounds[i]
    while waiting:
        if spent + waiting > len(supply):
            supply, spent = normals(state, 2 * waiting + 8), 0
        proposals = supply[spent : spent + waiting]
        spent = spent + waiting
        waiting = 0
        for k in range(len(proposals)):
            index = pending[k]
            bound = bounds[index]
            values[index] = abs(proposals[k]) if bound > 0 else proposals[k]
            if bound > 1:
                values[index] = _tail_above(state, bound)
            pending[np.uint64(waiting)] = index
            waiting += values[index] < bound
    return values


@kernel
def _tail_above(state: Integers, bound: float) -> float:
    words = (state[0], state[1], state[2], state[3])
    rate = (bound + np.sqrt(bound**2 + 4)) / 2
    while True:
        first, words = _step(words)
        second, words = _step(words)
        value = bound - log(_uniform(first)) / rate
        if not (value - rate) ** 2 > -2 * log(_uniform(second)):
            state[0], state[1], state[2], state[3] = words
            return value


@kernel
def _words_in_turn(state: Integers, count: int) -> Integers:
    words = (state[0], state[1], state[2], state[3])
    values = np.empty(count, np.uint64)
    for i in range(count):
        values[i], words = _step(words)
    state[0], state[1], state[2], state[3] = words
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
def _uniform(word: Any) -> float:
    """Turn a random word into a uniform variate.

    Its high bits become those of a number between 1 and 2, with the last one set.
    """
    return reinterpreted((word >> np.uint64(12)) | _ONE_BITS | np.uint64(1)) - 1.0
