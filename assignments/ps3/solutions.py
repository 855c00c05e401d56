# ruff: noqa: F401
from reference.vc import (
    box_points,
    box_realise,
    box_refute,
    interval_points,
    interval_realise,
    interval_refute,
    stump_points,
    stump_realise,
    stump_refute,
)
