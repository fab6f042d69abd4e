"""What the sweeps over blocks and over pixels share.

Both take a label array with a frame of `OUTSIDE`, and visit pairs of neighbours along its rows. The pairs
down the columns are visited by the same code on the transposed array.
"""

import numpy as np
from numpy.typing import NDArray

from superbench.kernels.jit import inline

OUTSIDE = -1
at = np.uintp


@inline
def unlike_pairs(row: NDArray[np.int32], found: NDArray[np.int32]) -> int:
    """List each x at which a framed row's label differs from the next, and return how many there are.

    The list stays true as the row is swept: a move changes no later pair but the next, which is skipped.
    """
    count = 0
    for x in range(2, row.size - 2):
        found[at(count)] = x
        count += row[at(x)] != row[at(x + 1)]
    return count


@inline
def would_split(labels: NDArray[np.int32], y: int, x: int, back: int) -> bool:
    """The authors' guard, for a cell that leaves its region. `back` is the column away from its partner."""
    own = labels[at(y), at(x)]
    above, below = labels[at(y - 1), at(x)] == own, labels[at(y + 1), at(x)] == own
    cut_above = above & (labels[at(y - 1), at(back)] != own)
    cut_below = below & (labels[at(y + 1), at(back)] != own)
    return (cut_above | cut_below) if labels[at(y), at(back)] == own else (above & below)
