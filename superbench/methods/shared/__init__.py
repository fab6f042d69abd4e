"""What several methods use: seeds, cluster centres, block pyramids, growing and merging."""
