"""Keys, and the two sorters against NumPy's stable argsort."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import random_cloud

from splat_addon.bench.sorts import KeyList
from splat_addon.render import Camera, Collection, Instance, Settings, SplatData
from splat_addon.render.cpu_sort import sort_keys, start_sort, upload_order
from splat_addon.render.gpu_sort import sort_on_gpu
from splat_addon.render.keys import distance_keys, invalid_key
from splat_addon.render.projection import project
from splat_addon.render.scratch import Scratch

WIDTHS = pytest.mark.parametrize("bits", [16, 24, 32])
AHEAD = Camera(((1, 0, 0), (0, 1, 0), (0, 0, 1)), (0, 0, 0), (8, 8), (8, 8), (4, 4))


@pytest.mark.parametrize(
    ("bits", "patterns"),
    [(32, (0x3F800000, 0x40200000)), (24, (0x7F0000, 0x804000)), (16, (0x8000, 0x8500))],
)
def test_known_keys(bits, patterns):
    flipped = [invalid_key(bits) - 1 - pattern for pattern in patterns]
    assert distance_keys([1.0, 2.5], bits).tolist() == flipped


@WIDTHS
@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.floats(min_value=0, width=32, allow_infinity=False), min_size=2))
def test_keys_run_back_to_front_and_stay_valid(bits, distances):
    keys = distance_keys(sorted(distances), bits).astype(np.int64)
    assert (np.diff(keys) <= 0).all()
    assert keys.max() < invalid_key(bits)


def projected_keys(device, depths, bits, **options):
    cloud = random_cloud(len(depths), sh_degree=0)
    cloud.positions[:] = 0
    cloud.positions[:, 2] = depths
    collection = Collection([(SplatData(device, cloud), Instance(np.eye(4)))])
    projection = project(Scratch(device), collection, AHEAD, Settings(key_bits=bits), **options)
    return projection.unsorted.read_keys(device)[::-1]


@WIDTHS
@pytest.mark.parametrize("portable", [False, True])
def test_the_shader_makes_numpys_keys_bit_for_bit(any_device, bits, portable):
    rng = np.random.default_rng(1)
    depths = np.float32([0, 1, 2.5, -2.5, np.nan, np.inf, 3e38, *2 ** rng.uniform(-60, 60, 3000)])
    keys = projected_keys(any_device, depths, bits, keep_unseen=True, portable=portable)
    assert keys.tolist() == distance_keys(depths, bits).tolist()
    assert keys[4] == keys[5] == invalid_key(bits)


def test_what_is_not_drawn_gets_the_invalid_key(device):
    keys = projected_keys(device, [1, -1, 0.05, 2e9], 24)
    assert keys.tolist() == [distance_keys(1, 24), *[invalid_key(24)] * 3]


def check_both_sorters(device, keys, bits):
    expected = np.argsort(keys, kind="stable")[: np.count_nonzero(keys != invalid_key(bits))]
    scratch = Scratch(device)
    source = KeyList(scratch, keys)
    on_cpu = upload_order(device, start_sort(device, source.unsorted(), bits).result())
    assert np.array_equal(on_cpu.read_slots(device), expected)
    on_gpu = sort_on_gpu(scratch, source.unsorted(), bits)
    assert np.array_equal(on_gpu.read_slots(device), expected)


def random_keys(count, bits, distinct, invalid_share, seed=0):
    rng = np.random.default_rng(seed)
    keys = rng.choice(rng.integers(invalid_key(bits), size=distinct, dtype=np.uint32), count)
    keys[rng.random(count) < invalid_share] = invalid_key(bits)
    return keys


@WIDTHS
@pytest.mark.parametrize("count", [0, 1, 2, 255, 257, 2047, 2048, 2049, 131_073])
def test_awkward_counts(any_device, count, bits):
    check_both_sorters(any_device, random_keys(count, bits, 50_000, 0.1), bits)


@WIDTHS
def test_ties_and_distances_that_are_no_numbers(any_device, bits):
    distances = np.random.default_rng(0).choice([0, 1, 1, 2.5, np.nan, np.inf], 9000)
    check_both_sorters(any_device, distance_keys(distances, bits), bits)


def test_any_keys(device):
    @settings(derandomize=True, deadline=None, max_examples=40)
    @given(
        st.integers(0, 9000),
        st.sampled_from([16, 24, 32]),
        st.sampled_from([1, 2, 300, 100_000]),
        st.sampled_from([0, 0.5, 0.999, 1]),
        st.integers(0, 1000),
    )
    def check(count, bits, distinct, invalid_share, seed):
        check_both_sorters(device, random_keys(count, bits, distinct, invalid_share, seed), bits)

    check()


def test_millions(device):
    check_both_sorters(device, random_keys(3_000_001, 24, 1_000_000, 0.2), 24)


def test_slots_past_the_last_exact_float_reach_the_gpu(device):
    keys = np.full(2**24 + 4, invalid_key(24), np.uint32)
    keys[-3:] = 7, 5, 6
    assert sort_keys(keys, 24).tolist() == [2**24 + 2, 2**24 + 3, 2**24 + 1]
    unsorted = KeyList(Scratch(device), keys).unsorted()
    order = upload_order(device, start_sort(device, unsorted, 24).result())
    assert order.read_slots(device).tolist() == [2**24 + 2, 2**24 + 3, 2**24 + 1]
