"""The statistical methods, which work on arrays.

Nothing here knows of users' files, settings or published tables. In names, "seen" means observed
and "unseen" means missing. A "gap" is a visit that a subject missed before returning, or a missing
covariate. A "kernel" is a function that Numba compiles.
"""
