"""Small simulations at n = 2000 that show what the printed tables imply about their making."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nonignorable.arrays import Floats
from nonignorable.estimators.dropout.dic import Deviance, deviance_of
from nonignorable.streams import stream
from nonignorable.studies.ppl.design import PAPER_REPLICATIONS
from nonignorable.studies.ppl.generate import Trial, draw_trials
from nonignorable.studies.ppl.models import FITTERS, priors_of
from nonignorable.studies.ppl.performance import KEYS
from nonignorable.studies.ppl.simulate import fit_all

_N = 2000


@dataclass(frozen=True)
class Trials:
    science: dict[str, Any]
    options: dict[str, Any]
    seed: int
    replications: int
    published: pd.DataFrame

    def draw(self, truth: str, most: int) -> Iterator[Trial]:
        replicates = range(min(self.replications, most))
        return draw_trials(truth, self.science["truths"][truth], _N, self.seed, replicates)

    def printed(self, *key: str) -> float:
        return self.published.set_index(KEYS)["value"][key]


def round_to_four_digits(values: Floats) -> Floats:
    unit = 10.0 ** (np.floor(np.log10(np.abs(values))) - 3)
    return np.round(values / unit) * unit


def rounded_deviances(trials: Trials) -> pd.DataFrame:
    records, priors = [], priors_of(trials.science["priors"]["simulation"])
    for model in ("MM1", "MM2"):
        published = trials.printed("S.3", "MM2", str(_N), model, "", "p_d")
        for number, arms, *_ in trials.draw("MM2", 50):
            rng = stream(trials.seed, "errata", number, model)
            exact = deviance_of(FITTERS[model](arms, priors, trials.options["draws"], rng), arms)
            rounded = Deviance(round_to_four_digits(exact.draws), exact.at_plug_in)
            records.append((model, published, exact.p_d_variance, rounded.p_d_variance))
    frame = pd.DataFrame(records, columns=["model", "published", "exact", "rounded"])
    return frame.groupby("model", as_index=False).mean()


def stuck_chains(trials: Trials) -> pd.DataFrame:
    """Data sets by the mode that holds most of their posterior."""
    priors, draws = priors_of(trials.science["priors"]["simulation"]), trials.options["draws"]
    rows = pd.DataFrame(fit_all(trials.draw("MM1", PAPER_REPLICATIONS), "MM2", priors, draws))
    rows = rows.query("status == 'ok'")
    arms = [np.where(rows[f"{visit}_follows_arm_1"] > 0.5, 1, 2) for visit in ("y2", "y3")]
    groups = [(f"Y2 follows arm {a}, Y3 arm {b}", part) for (a, b), part in rows.groupby(arms)]
    columns = ["deviance", "gof_t2", "complexity_t2"]
    records = [(name, len(part), *part[columns].mean()) for name, part in [*groups, ("all", rows)]]
    cell = ("MM1", str(_N), "MM2")
    printed = [trials.printed("S.9", *cell, "T2", name) for name in ("gof", "complexity")]
    deviance = trials.printed("S.3", *cell, "", "deviance")
    records.append(("published", PAPER_REPLICATIONS, deviance, *printed))
    return pd.DataFrame(records, columns=["mode", "data_sets", *columns])


EVIDENCE: dict[str, Callable[[Trials], pd.DataFrame]] = {
    "rounded-deviances": rounded_deviances,
    "stuck-chains": stuck_chains,
}
