from kernel import apply


def train(x):
    for _ in range(10):
        x = apply(lambda v: v * 2, x)
    return x
