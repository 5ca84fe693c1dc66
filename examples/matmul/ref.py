import numpy as np


def golden(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)
