def golden(x):
    return x * x
