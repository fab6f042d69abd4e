"""Fits predicted segmentations to the image's colours, and counts their boundaries.

The work goes by vertical strips as wide as a segmentation, in which a patch is 256 consecutive bytes. With
segment s written as the bit 1 << s, every step is then a flat loop without branches, which vectorises.
"""

import numpy as np

from superbench.kernels.jit import inline, kernel
from superbench.kernels.simd import LANES, load, prefetch, store
from superbench.kernels.threads import over_range

SIDE = 16
MAX_SEGMENTS = 4
_AREA = SIDE * SIDE
_PACKED = _AREA // 4
_LOOK_AHEAD = 2
_HAS_LEFT = np.where(np.arange(_AREA) % SIDE > 0, 255, 0).astype(np.uint8)
_HAS_RIGHT = _HAS_LEFT[::-1].copy()

u8, u16, u64 = np.uint8, np.uint16, np.uint64


def pack_segmentations(labels: np.ndarray) -> np.ndarray:
    """(n, 256) segment numbers from 0, without gaps, as (n, 64) bytes with one pixel from each quarter."""
    quarters = labels.astype(u8).reshape(-1, 4, _PACKED)
    return np.bitwise_or.reduce(quarters << np.array([[0], [2], [4], [6]], u8), axis=1)


# A patch of segment bits has an empty row above and below it, so pixel i is at index SIDE + i.


@inline
def _unpack(segmentations: np.ndarray, index: np.uint64, own: np.ndarray) -> np.uint8:
    """Returns the bits of all the segments present."""
    present = u8(0)
    for i in range(_PACKED):
        packed = segmentations[index, i]
        for quarter in range(4):
            segment = u8(packed >> u8(2 * quarter)) & u8(3)
            # 1 << segment, which has no instruction for vectors of bytes.
            bit = u8(segment + u8(segment == 3) * u8(3) + u8(segment > 1) + u8(1))
            own[SIDE + quarter * _PACKED + i] = bit
            present = u8(present | bit)
    return present


@inline
def _bits_around(bits: np.ndarray, i: int) -> np.uint8:
    """The segments of a pixel and its four neighbours."""
    beside = (bits[SIDE - 1 + i] & _HAS_LEFT[i]) | (bits[SIDE + 1 + i] & _HAS_RIGHT[i])
    return u8(bits[i] | bits[SIDE + i] | bits[2 * SIDE + i] | beside)


@inline
def _dilate(bits: np.ndarray, out: np.ndarray) -> None:
    for i in range(_AREA):
        out[SIDE + i] = _bits_around(bits, i)


@inline
def _mean_colour(strip: np.ndarray, top: np.uint64, own: np.ndarray, bit: np.uint8) -> tuple[np.uint8, ...]:
    red = green = blue = size = u16(0)
    for i in range(_AREA):
        inside, at = u16(own[SIDE + i] == bit), top + u64(i)
        red = u16(red + inside * strip[0, at])
        green = u16(green + inside * strip[1, at])
        blue = u16(blue + inside * strip[2, at])
        size = u16(size + inside)
    half = size >> u16(1)
    return u8((red + half) // size), u8((green + half) // size), u8((blue + half) // size)


@inline
def _gap(first: np.uint16, second: np.uint8) -> np.uint16:
    return u16(abs(np.int16(np.int16(first) - np.int16(second))))


@inline
def _claim(
    strip: np.ndarray, top: np.uint64, own: np.ndarray, reach: np.ndarray, bit: np.uint8, bids: np.ndarray
) -> None:
    """One segment bids for the pixels in its reach. The lowest bid wins, and ends in the winner's bit."""
    red, green, blue = _mean_colour(strip, top, own, bit)
    for i in range(_AREA):
        at = top + u64(i)
        distance = u16(_gap(strip[0, at], red) + _gap(strip[1, at], green) + _gap(strip[2, at], blue))
        # Of equal distances, the predicted segment's wins.
        bid = u16(distance << u16(5) | (u16(bit) if own[SIDE + i] == bit else u16(16 | bit)))
        bids[i] = min(bids[i], bid if reach[SIDE + i] & bit else u16(0xFFFF))


@kernel
def _vote_strips(
    start: int,
    stop: int,
    colours: np.ndarray,
    picks: np.ndarray,
    segmentations: np.ndarray,
    votes: np.ndarray,
) -> None:
    height = colours.shape[1]
    strip = np.empty((3, height * SIDE), u16)
    strip_lanes, listed = strip.view(np.float32), np.zeros((picks[:, 0].size + _LOOK_AHEAD, 2), np.uint32)
    own, near, reach = (
        np.zeros(_AREA + 2 * SIDE, u8),
        np.zeros(_AREA + 2 * SIDE, u8),
        np.zeros(_AREA + 2 * SIDE, u8),
    )
    bids = np.full(_AREA, 0xFFFF, u16)
    for column in range(start, stop):
        for row in range(3 * height):
            store(strip_lanes, row * LANES, load(colours, row * colours.shape[2] + column))
        count = u64(0)
        for row in range(picks.shape[0]):
            for tree in range(picks.shape[2]):
                pick = picks[row, column, tree]
                listed[count, 0], listed[count, 1] = pick, 2 * row * SIDE
                count += u64(pick != 0)
        for entry in range(np.int64(count)):
            for part in (0, _PACKED - 1):
                prefetch(segmentations, listed[entry + _LOOK_AHEAD, 0] * _PACKED + part)
            present, top = _unpack(segmentations, u64(listed[entry, 0]), own), u64(listed[entry, 1])
            _dilate(own, near)
            _dilate(near, reach)
            bit = u8(1)
            while present & bit:
                _claim(strip, top, own, reach, bit, bids)
                bit = u8(bit << u8(1))
            for i in range(_AREA):
                own[SIDE + i], bids[i] = bids[i] & 15, 0xFFFF
            for i in range(_AREA):
                votes[column, top + u64(i)] += u8(_bits_around(own, i) != own[SIDE + i])


@kernel
def _sum_strips(start: int, stop: int, votes: np.ndarray, total: np.ndarray) -> None:
    for column in range(len(votes)):
        for y in range(start, stop):
            for x in range(SIDE):
                total[u64(y), u64(2 * column + x)] += votes[column, u64(y * SIDE + x)]


def boundary_votes(colours: np.ndarray, picks: np.ndarray, segmentations: np.ndarray) -> np.ndarray:
    """For each pixel of `colours`, (3, H, W) uint8, how many predictions put it beside another segment.

    `picks[i, j]` holds the segmentations predicted for the 16 × 16 pixels from (2i, 2j). First each is
    sharpened: a pixel joins the segment of the nearest mean colour among those within two steps of it.
    """
    _, height, width = colours.shape
    votes = np.zeros((picks.shape[1], height * SIDE), u8)
    # Read as float32, two pixels make one lane, so a strip's row is copied in one step.
    pixel_pairs = colours.astype(u16, order="C").view(np.float32)
    over_range(_vote_strips, len(votes), pixel_pairs, picks, segmentations, votes)
    total = np.zeros((height, width), u16)
    over_range(_sum_strips, height, votes, total)
    return total
