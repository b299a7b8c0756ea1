"""Hides the join between aligned scans: matches their colours, and fades each into the other."""

from .colors import matching_grade, matching_grades
from .fading import WIDTH, blended, faded, seam_shares

__all__ = ["WIDTH", "blended", "faded", "matching_grade", "matching_grades", "seam_shares"]
