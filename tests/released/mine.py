import numpy as np


def segment(image, k, m=1.0):
    side = round((image.shape[0] * image.shape[1] / k) ** 0.5)
    rows, columns = np.indices(image.shape[:2]) // side
    return rows * image.shape[1] + columns
