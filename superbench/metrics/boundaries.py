"""The boundary pixels of a label map or an annotation, and the pixels near them."""

import numpy as np

from superbench.metrics.runs import Bits, Pixels, packed


def _widened(mask: Pixels, radius: int) -> Pixels:
    """A dilation along the first axis, in steps that double."""
    reached = 0
    while reached < radius:
        step = min(reached + 1, radius - reached)
        source, mask = mask, mask.copy(order="K")
        mask[step:] |= source[:-step]
        mask[:-step] |= source[step:]
        reached += step
    return mask


class Boundary:
    """Made from `label_changes`. A change counts only between two pixels that are both `valid`."""

    def __init__(self, from_left: Pixels, from_above: Pixels, valid: Pixels | None) -> None:
        if valid is not None:
            from_left, from_above = from_left & valid, from_above & valid
            from_left[:, 1:] &= valid[:, :-1]
            from_above[1:] &= valid[:-1]
        before = np.zeros_like(from_left)
        before.reshape(-1)[:-1] = from_left.reshape(-1)[1:]
        before[:-1] |= from_above[1:]
        self._one_side, self._both_sides = before, before | from_left | from_above
        self._bits: dict[tuple[int, bool], Bits] = {}

    def pixels(self, *, one_sided: bool = False, radius: int = 0) -> Bits:
        """Those with a boundary pixel in their square window of that radius.

        A boundary pixel has a 4-neighbour of another label, or if `one_sided`, a right or lower one.
        """
        if (radius, one_sided) not in self._bits:
            mask = self._one_side if one_sided else self._both_sides
            self._bits[radius, one_sided] = packed(_widened(_widened(mask, radius).T, radius).T)
        return self._bits[radius, one_sided]
