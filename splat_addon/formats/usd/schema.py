"""The names that ParticleField3DGaussianSplat gives a splat's values."""

PRIM_TYPE = "ParticleField3DGaussianSplat"
ATTRIBUTES = {
    "positions": "positions",
    "orientations": "orientations",
    "scales": "scales",
    "opacities": "opacities",
    "sh": "radiance:sphericalHarmonicsCoefficients",
}
SH_DEGREE = "radiance:sphericalHarmonicsDegree"
ANTIALIASED = "antialiased"
"""A key of our own in the prim's customData: the schema has no word for it."""
