"""Keeps freed arrays in the process, so that the next call does not fault their pages in again."""

import numpy as np

_LARGEST_ADAPTING_BLOCK = 31 << 20  # In bytes. glibc ignores blocks above 32 MiB.


def keep_freed_memory() -> None:
    """Free one large block, which is never touched. That saves up to a third of a fast method's time.

    glibc returns free memory to the system once it exceeds twice the largest block that was ever freed. A
    method's many small planes would pass that limit in every call. Other allocators are not affected.
    """
    np.empty(_LARGEST_ADAPTING_BLOCK, np.uint8)
