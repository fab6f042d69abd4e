"""The working array of methods that grow regions from seeds in order of cost."""

import numpy as np

# The cost of a pixel that has its final label. No offer can beat it.
SETTLED = np.float32(-1)


def framed_records(colours: np.ndarray) -> np.ndarray:
    """(3, H, W) colours as (H + 2, W + 2, 4) float32: a pixel's colour, then its best cost so far.

    Growth jumps about the image, so one pixel's values share a cache line. The frame is settled.
    """
    records = np.full((colours.shape[1] + 2, colours.shape[2] + 2, 4), SETTLED)
    for channel, values in enumerate((*colours, np.inf)):
        records[1:-1, 1:-1, channel] = values
    return records
