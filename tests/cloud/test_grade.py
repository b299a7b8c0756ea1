import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import random_cloud, sh_basis

from splat_addon.cloud.grade import GAMMA, LUMA, MIDDLE_GREY, Grade, graded

CLOUD = random_cloud(50)
STOPS, FACTORS = st.floats(-2, 2), st.floats(0, 2)
quick = settings(derandomize=True, max_examples=25, deadline=None)


def applied(grade, color):
    return (grade.matrix @ (*color, 1))[:3]


def test_each_setting_does_what_its_name_says():
    assert applied(Grade(exposure=1), [0.4] * 3) ** GAMMA == pytest.approx(2 * 0.4**GAMMA)
    red, green, blue = applied(Grade(temperature=1), [0.5] * 3) ** GAMMA
    assert (red / blue, red > green > blue) == (pytest.approx(2), True)
    red, green, blue = applied(Grade(tint=1), [0.5] * 3)
    assert red == pytest.approx(blue) and green < 0.5 < red
    assert applied(Grade(saturation=0), (0.9, 0.2, 0.1)) == pytest.approx(LUMA @ (0.9, 0.2, 0.1))
    darker = applied(Grade(contrast=2), (MIDDLE_GREY, MIDDLE_GREY - 0.1, MIDDLE_GREY + 0.2))
    assert darker - MIDDLE_GREY == pytest.approx([0, -0.2, 0.4])


@quick
@given(STOPS, STOPS, STOPS, FACTORS, FACTORS)
def test_harmonics_give_the_graded_colour_from_every_side(a, b, c, saturation, contrast):
    grade = Grade(a, b, c, saturation, contrast)
    basis = sh_basis(CLOUD.positions / np.linalg.norm(CLOUD.positions, axis=1, keepdims=True))
    before, after = (0.5 + np.vecmat(basis, x.sh) for x in (CLOUD, graded(CLOUD, grade)))
    assert after == pytest.approx(before @ grade.matrix[:3, :3].T + grade.matrix[:3, 3], abs=1e-4)


def test_only_what_changes_is_copied():
    assert graded(CLOUD, Grade()) is CLOUD
    result = graded(CLOUD, Grade(opacity=0.5, size=2))
    assert result.sh is CLOUD.sh
    assert np.array_equal(result.scales / 2, CLOUD.scales)
    assert np.array_equal(result.opacities * 2, CLOUD.opacities)
