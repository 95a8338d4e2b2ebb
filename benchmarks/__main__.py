"""make bench, or make bench PARTS="fit jags" for some parts."""

import os
import sys

# Before NumPy loads: the pipeline's jobs have one thread, and so must what they are compared with.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

from benchmarks import accuracy, library, mmrm, own_studies, ppl, ppma, revision

DEFAULT = {
    "fit": ppma.single_fit,
    "pipeline": ppma.pipeline,
    "cores": ppma.cores,
    "sweep": own_studies.sweep,
    "criteria": own_studies.criteria,
    "scaling": ppma.scaling,
    "jags": ppl.against_jags,
    "mmrm": mmrm.against_mmrm,
    "library": library.sizes,
}
ON_REQUEST = {
    "hot-deck": accuracy.hot_deck_error,
    "coverage": accuracy.dropout_coverage,
    "gaps": accuracy.gap_coverage,
    "surveys": accuracy.survey_coverage,
    "hard": accuracy.hard_coverage,
    "populations": accuracy.population_coverage,
    "effects": accuracy.effect_coverage,
    "rejections": accuracy.effect_rejections,
    "limits": library.limits,
    "wide": library.wide_file,
    "revision": revision.against_revision,
}

parts = DEFAULT | ON_REQUEST
if not set(sys.argv[1:]) <= set(parts):
    sys.exit(f"The parts are: {' '.join(parts)}")
for name in sys.argv[1:] or DEFAULT:
    print(f"\n{name}: {parts[name].__doc__}", flush=True)
    for line in parts[name]():
        print(f"  {line}", flush=True)
