import numpy as np


def golden(a, b, slope):
    product = a.astype(np.float64) @ b.astype(np.float64).T
    return np.where(product < 0, slope * product, product)
