# ruff: noqa: F401
from reference.boxes import box_risk_bound, box_sample_size, tightest_box
from reference.no_free_lunch import no_free_lunch
from reference.pac import agnostic_m, erm_excess, realisable
