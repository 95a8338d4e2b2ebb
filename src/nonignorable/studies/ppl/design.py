"""The grid of the DIC and loss study, and the tables that it fills."""

import itertools

PAPER_REPLICATIONS = 200
TRUTHS = ("SM0", "MM1", "MM2")
MODELS = ("SM0", "SM", "MM1", "MM2")
#: The settings, a truth and n, of Tables S.4 to S.12.
PAPER_SETTINGS = list(itertools.product(TRUTHS, (50, 100, 2000)))
TITLES = {
    "S.2": "Observed-data DIC in the growth hormone trial",
    "S.2-correlations": "Table S.2 under each assumed correlation ρ between visits",
    "S.3": "Observed-data DIC, averaged over replications",
    "picks": "How often each criterion is smallest for the true model (%)",
}


def loss_table(truth: str, n: int) -> str:
    if (truth, n) in PAPER_SETTINGS:
        return f"S.{4 + PAPER_SETTINGS.index((truth, n))}"
    return f"{truth}-n{n}"


def loss_title(truth: str, n: int) -> str:
    return f"Posterior predictive loss when {truth} is true and each arm has {n} subjects"
