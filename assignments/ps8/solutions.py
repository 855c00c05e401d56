# ruff: noqa: F401
from reference.clustering import k_centre, lloyd, single_linkage
from reference.selection import replace_one, srm_select
