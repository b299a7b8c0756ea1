"""What Join must compare."""

from typing import Any, NamedTuple

from ...cloud.grade import Grade
from ..settings import object_settings


class Style(NamedTuple):
    """The settings that scans must share to be joined as they are stored."""

    grade: Grade
    sh_degree: int
    crops: frozenset[tuple[int, str, float]]


def style_of(obj: Any) -> Style:
    settings = object_settings(obj)
    crops = (each for each in settings.crops if each.enabled and each.exists)
    cuts = frozenset((each.object.session_uid, each.keep, each.softness) for each in crops)
    return Style(settings.grade, settings.sh_degree, cuts)
