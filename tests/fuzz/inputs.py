"""Ways to make and to spoil an input."""

from random import Random


def soup(rng, parts, most=12):
    return "".join(rng.choices(parts, k=rng.randint(0, most)))


def flood(rng, parts, size=100_000):
    """One short run of parts over and over, on which a quadratic step takes many seconds."""
    unit = soup(rng, parts, 3) or parts[0]
    return soup(rng, parts, 3) + unit * (size // len(unit)) + soup(rng, parts, 3)


def mutated(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at, source = (rng.randint(0, len(data)) for _ in range(2))
        length = rng.choice([1, 1, 2, 4, 8])
        new = [rng.randbytes(length), b"\xff" * length, bytes(length), b"0", b""]
        data[at : at + length] = rng.choice([*new, data[source : source + 20]])
    return bytes(data[: rng.randint(0, len(data))] if rng.random() < 0.15 else data)


def try_seeds(target, seeds, root):
    """The quick run, for the test suite."""
    for seed in seeds:
        (folder := root / str(seed)).mkdir()
        try:
            target(Random(seed), folder)
        except Exception as error:
            error.add_note(f"To repeat it: python -m tests.fuzz {target.__name__} --seed {seed}")
            raise
