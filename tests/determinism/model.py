"""docs/reference/determinism.md in Python's unbounded integers, written for exactness and not for
speed."""

import math
import struct
from fractions import Fraction

ONE, MIN, MAX = 1 << 16, -(1 << 31), (1 << 31) - 1
HASH_START = 0xcbf29ce484222325
SINE_TERMS = 3864, 172272, 5026995, 85569306, 693598668, 1686629713
ARCTANGENT_TERMS = 3560538, 14548491, 30784533, 56445317, 170868419


def signed(word):
    return (word - MIN) % 2**32 + MIN


def saturate(exact):
    return math.trunc(max(MIN, min(exact, MAX)))


def from_double(value):
    return 0 if math.isnan(value) else saturate(value * ONE)


def polynomial(terms, x, bits):
    total = 0
    for term in terms:
        total = term - ((total * x >> bits) * x >> bits)
    return ((total * x >> bits + 13) + 1) >> 1


def sin(angle):
    half, folded = divmod(angle % ONE, ONE // 2)
    result = (-1)**half * polynomial(SINE_TERMS, min(folded, ONE // 2 - folded), 14)
    assert abs(result - math.sin(angle % ONE / ONE * math.tau) * ONE) < 0.51, angle
    return result


def atan2(y, x):
    small, large = sorted((abs(y), abs(x)))
    angle = polynomial(ARCTANGENT_TERMS, (small << 20) // large, 20) if large else 0
    angle = ONE // 4 - angle if abs(y) > abs(x) else angle
    angle = ONE // 2 - angle if x < 0 else angle
    result = -angle if y < 0 else angle
    assert abs(result - math.atan2(y, x) / math.tau * ONE) < 0.64, (y, x)
    return result


def hash_bytes(data, value=HASH_START):
    for byte in data:
        value = (value ^ byte) * 0x100000001b3 % 2**64
    return value


def rotate(word, bits):
    return sum(divmod(word % 2**32 << bits, 2**32))


class Random:
    def __init__(self, seed):
        self.words = struct.unpack("<4I", seed) if any(seed) else (0x9e3779b9,) * 4

    def save(self):
        return struct.pack("<4I", *self.words)

    def next(self):
        a, b, c, d = self.words
        self.words = a ^ b ^ d, a ^ b ^ c, (a ^ b << 9 ^ c) % 2**32, rotate(b ^ d, 11)
        return rotate(b * 5, 7) * 9 % 2**32

    def below(self, bound):
        while bound:
            if (draw := self.next()) >= 2**32 % bound:
                return draw % bound
        return 0


def operations(random):
    """By name, in the order of a sweep. Each takes two signed words and gives one."""
    return {
        "add": lambda a, b: saturate(a + b),
        "sub": lambda a, b: saturate(a - b),
        "mul": lambda a, b: saturate(Fraction(a * b, ONE)),
        "div": lambda a, b: saturate(Fraction(a * ONE, b) if b else a * 2**32),
        "length": lambda a, b: saturate(math.isqrt(a * a + b * b)),
        "atan2": atan2,
        "between": lambda a, b: a + random.below(max(b - a + 1, 0)),
        "neg": lambda a, _: saturate(-a),
        "abs": lambda a, _: saturate(abs(a)),
        "sqrt": lambda a, _: math.isqrt(max(a, 0) * ONE),
        "sin": lambda a, _: sin(a),
        "cos": lambda a, _: sin(a + ONE // 4),
        "from_int": lambda a, _: saturate(a * ONE),
        "floor": lambda a, _: a // ONE,
        "round": lambda a, _: (abs(a) + ONE // 2) // ONE * (-1 if a < 0 else 1),
        "below": lambda a, _: signed(random.below(a % 2**32)),
        "next": lambda *_: signed(random.next()),
    }
