"""The scores of a plain grid that each row holds. Workers import it, so it needs neither pandas nor Arrow."""

# A grid's 1 − ASA, CD and 1 − EV go as these powers of its count, on BSDS500's validation images.
GRID_POWERS = {"ASA": -0.43, "CD": 0.47, "EV": -0.26}
GRID_COLUMNS = {metric: f"grid_{metric}" for metric in GRID_POWERS}
