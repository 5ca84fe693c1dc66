import numpy as np


def golden(x, gamma, eps):
    wide = x.astype(np.float64)
    y = wide / np.sqrt(np.mean(wide * wide, axis=-1, keepdims=True) + eps)
    return y if gamma is None else y * gamma
