from dataclasses import astuple

import numpy as np
import pytest
from terrain import strips, terrain

from splat_addon.cloud.align import Survey
from splat_addon.cloud.grade import Grade, graded
from splat_addon.cloud.rows import joined, take
from splat_addon.cloud.seam import blended, matching_grade, matching_grades, seam_shares
from splat_addon.errors import PoorFitError
from splat_addon.render import Camera, Collection, Instance, Renderer, SplatData

LEFT, RIGHT, FAR = strips((-1, 0.3), (-0.3, 1), (0.4, 1.7))


def shares_of(*clouds, **options):
    shares = seam_shares(clouds, [np.eye(4)] * len(clouds), **options)
    return [np.nan_to_num(share, nan=1) for share in shares]


def test_a_grade_is_recovered():
    wanted = Grade(0.6, -0.3, 0.2, saturation=1.2, contrast=0.85)
    found = matching_grade(Survey(RIGHT), Survey(graded(LEFT, wanted)))
    assert astuple(found) == pytest.approx(astuple(wanted), abs=0.07)


def test_a_scan_that_misses_the_reference_is_matched_through_another():
    scans = [graded(FAR, Grade(-1)), graded(RIGHT, Grade(0.5)), terrain(seed=1)]
    far, near, stranger = matching_grades(list(map(Survey, scans)), Survey(LEFT), tones=False)
    assert astuple(far) == pytest.approx(astuple(Grade(1)), abs=0.03)
    assert astuple(near) == pytest.approx(astuple(Grade(-0.5)), abs=0.03)
    assert isinstance(stranger, PoorFitError)


def test_the_blended_parts_cover_as_the_whole_does(device):
    whole = terrain()
    whole.opacities[:] *= 0.3
    x = whole.positions[:, 0]
    parts = [take(whole, np.flatnonzero(rows)) for rows in (x < 0.3, x > -0.3)]
    view = Renderer(device).view()
    camera = Camera.look_at((0, 0, -2), (0, 0, 0), (0, -1, 0), 35, (64, 48))

    def picture(clouds):
        collection = Collection([(SplatData(device, joined(clouds)), Instance(np.eye(4)))])
        return view.draw(collection, camera).color.read().astype(float)

    wanted = picture([whole])
    assert np.abs(picture(parts) - wanted).max() > 0.1
    assert np.abs(picture(blended(parts)) - wanted).max() < 0.03


def test_each_of_several_gives_way_at_its_own_edges_only():
    for cloud, share, (low, high) in zip(
        (LEFT, RIGHT, FAR),
        shares_of(LEFT, RIGHT, FAR, width=0.2),
        ((-9, 0), (0, 0.7), (0.7, 9)),
        strict=True,
    ):
        inside = np.minimum(cloud.positions[:, 0] - low, high - cloud.positions[:, 0])
        assert share[inside > 0.2].min() > 0.99
        assert share[inside < -0.2].max() < 0.01


def test_a_hole_in_one_scan_stays_filled_by_the_other():
    def from_hole(cloud):
        return np.linalg.norm(cloud.positions[:, :2] - (0.15, 0), axis=1)

    left, _ = shares_of(LEFT, take(RIGHT, np.flatnonzero(from_hole(RIGHT) > 0.12)))
    assert left[from_hole(LEFT) < 0.08].min() > 0.9


def test_a_close_up_replaces_the_scan_round_it():
    room, detail = terrain(), terrain(capture=1, span=(-0.4, 0.4))
    of_room, of_detail = shares_of(room, detail)
    assert of_detail[abs(detail.positions[:, 0]) < 0.15].min() > 0.99
    assert of_room[abs(room.positions[:, 0]) < 0.15].mean() < 0.01
    assert of_room[abs(room.positions[:, 0]) > 0.45].min() > 0.99


@pytest.mark.parametrize("other", [FAR, terrain(seed=1)])
def test_scans_that_do_not_lie_on_each_other_are_refused(other):
    with pytest.raises(PoorFitError, match="Align them first"):
        blended([LEFT, other])


@pytest.mark.filterwarnings("error")
def test_of_three_copies_one_stays():
    assert sum(shares_of(LEFT, LEFT, LEFT)) == pytest.approx(1, abs=0.01)
