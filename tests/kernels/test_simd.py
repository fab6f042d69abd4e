"""Each operation on `Lanes` against NumPy. They are built on numba's internals, which an upgrade may move."""

import operator

import numba
import numpy as np
import pytest

from superbench.kernels import simd
from superbench.kernels.jit import kernel
from superbench.kernels.simd import LANES, any_lane, load, load_ahead, repeat, store, total, where

A, B = np.random.default_rng(0).uniform(0.5, 9, (2, LANES)).astype(np.float32)
B[2] = A[2]


@kernel
def _arithmetic(a, b, out):
    x, y = load(a, 0), load(b, 0)
    running = repeat(2)
    running += x
    running *= y
    running -= 1
    running /= x
    results = x + y, x - y, x * y, x / y, 3 - x, x / 4.0, running, simd.square_root(x)
    for row, value in enumerate(results):
        store(out, row * LANES, value)


def test_arithmetic_with_lanes_and_numbers():
    out = np.empty((8, LANES), np.float32)
    _arithmetic(A, B, out)
    expected = [A + B, A - B, A * B, A / B, 3 - A, A / 4, ((2 + A) * B - 1) / A, np.sqrt(A)]
    np.testing.assert_allclose(out, expected, rtol=1e-6)


@kernel
def _comparisons(a, b, out):
    x, y = load(a, 0), load(b, 0)
    for row, mask in enumerate((x < y, x <= y, x > y, x >= y, (x > 2) & (y > 2))):
        store(out, row * LANES, where(mask, y, -1))
    return any_lane(x > 100), any_lane(x < y)


def test_comparisons_select_lanes_and_are_false_for_nan():
    a, out = np.append(A[:-1], np.float32("nan")), np.empty((5, LANES), np.float32)
    assert _comparisons(a, B, out) == (False, True)
    masks = [compare(a, B) for compare in (operator.lt, operator.le, operator.gt, operator.ge)]
    np.testing.assert_array_equal(out, np.where([*masks, (a > 2) & (B > 2)], B, -1))


@kernel
def _move(source, index, target):
    simd.prefetch(source, 1 << 40)
    simd.prefetch_around(source, 0, 1000)
    store(target, 1, load_ahead(source, index))
    a, b = source[0, 0], source[0, 1]
    store(target, 10, simd.pack((a, b, b, a, a, a, b, b)))
    return total(load(source, index))


def test_loads_and_stores_take_eight_values_from_any_flat_index():
    source, target = np.arange(15, dtype=np.float32).reshape(3, 5), np.full(19, -1, np.float32)
    assert _move(source, 3, target) == sum(range(3, 11))
    assert target.tolist() == [-1, *range(3, 11), -1, 0, 1, 1, 0, 0, 0, 1, 1, -1]


def _sum_at(array, index):
    return total(load(array, index))


@pytest.mark.parametrize("array", [np.zeros(8), np.zeros(16, np.float32)[::2]])
def test_only_contiguous_float32_compiles(array):
    with pytest.raises(numba.TypingError):
        numba.njit(_sum_at)(array, 0)


def test_bounds_checks_cover_the_last_lane():
    checked = numba.njit(boundscheck=True)(_sum_at)
    assert checked(np.ones(10, np.float32), 2) == LANES
    with pytest.raises(IndexError):
        checked(np.ones(10, np.float32), 3)


def test_whole_lanes():
    assert [simd.whole_lanes(count) for count in (0, 1, 8, 9)] == [0, 8, 8, 16]


@kernel
def _gathered(planes, first, out):
    store(out, 0, simd.gather(planes, 2, planes.shape[1], first, len(planes) - 1))


@pytest.mark.parametrize("first", [-3, 0, 5])
def test_gather_takes_one_pixel_of_each_plane_and_stays_inside(first):
    planes, out = np.arange(40, dtype=np.float32).reshape(10, 4), np.empty(LANES, np.float32)
    _gathered(planes, first, out)
    np.testing.assert_array_equal(out, planes[np.clip(first + np.arange(LANES), 0, 9), 2])


@kernel
def _bits(numbers, number, word):
    return simd.equal_bits(numbers, number), simd.lowest_bit(word)


def test_bits():
    assert _bits((5, 1, 5, 5, -1, 0, 2, 5), 5, np.uint64(2**63 + 2**40)) == (0b10001101, 40)
