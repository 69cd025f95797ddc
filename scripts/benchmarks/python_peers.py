"""The layout check as one would write it in Python: draw, apply the rules, ask torch, compare."""

import random
import time

import torch
from example_target import LIMITS, resolve
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

PROFILES = list(LIMITS)
SIZES = [0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5, 7, 32768, 65536, 2**31 - 1]
STRIDE_ERRORS = [None, None, None, 0, 0, 0, 1, -1]


def check(profile, sizes, order, stride_error):
    try:
        theirs = list(torch.empty_permuted(sizes, order, device="meta", dtype=torch.uint8).stride())
    except RuntimeError:
        theirs = None
    case = {"op": "validate", "profile": profile, "sizes": sizes, "dim_order": order}
    if theirs and stride_error is not None:
        case["strides"] = [theirs[0] + stride_error, *theirs[1:]]
    try:
        ours = resolve(case, 1)["strides"]
    except ValueError:
        return
    assert ours == theirs or 0 in sizes, case


def rate(run, cases):
    start = time.perf_counter()
    run()
    return cases / (time.perf_counter() - start)


def plain_loop(cases=100_000):
    def run():
        draw = random.Random(1)
        for _ in range(cases):
            rank = draw.randrange(8)
            sizes, order = draw.choices(SIZES, k=rank), draw.sample(range(rank), rank)
            check(draw.choice(PROFILES), sizes, order, draw.choice(STRIDE_ERRORS))

    return rate(run, cases)


def under_hypothesis(cases=2000):
    @settings(
        max_examples=cases,
        database=None,
        deadline=None,
        derandomize=True,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.data())
    def run(data):
        sizes = data.draw(st.lists(st.sampled_from(SIZES), max_size=7))
        order = data.draw(st.permutations(range(len(sizes))))
        profile = data.draw(st.sampled_from(PROFILES))
        check(profile, sizes, order, data.draw(st.sampled_from(STRIDE_ERRORS)))

    return rate(run, cases)
