"""The four models in JAGS. `python -m tests.reference.jags` remakes tests/data/jags.json.

Nothing here but the data set comes from the package: the deviance and the losses are computed
from JAGS's draws with SciPy and by simulating subjects.
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, log_expit

STORED = Path(__file__).parents[1] / "data" / "jags.json"

MIXTURE = """
model {
  for (i in 1:N) {
    S[i] ~ dcat(eta[arm[i], ])
    y[i, 1] ~ dnorm(mu[arm[i], S[i]], pow(sigma[arm[i], S[i]], -2))
  }
  for (i in 1:N2) {
    y[i, 2] ~ dnorm(b2[own[arm[i]], 1] + b2[own[arm[i]], 2] * (y[i, 1] - c2[arm[i]]),
                    pow(tau[arm[i], 1], -2))
  }
  for (i in 1:N3) {
    y[i, 3] ~ dnorm(b3[own[arm[i]], 1] + b3[own[arm[i]], 2] * (y[i, 1] - c3[arm[i], 1])
                    + b3[own[arm[i]], 3] * (y[i, 2] - c3[arm[i], 2]), pow(tau[arm[i], 2], -2))
  }
  for (a in 1:2) {
    eta[a, 1:3] ~ ddirch(c(0.1, 0.1, 0.1))
    for (k in 1:3) {
      mu[a, k] ~ dnorm(0, 1.0E-6)
      sigma[a, k] ~ dunif(0, 100)
      b3[a, k] ~ dnorm(0, 1.0E-4)
    }
    for (k in 1:2) {
      tau[a, k] ~ dunif(0, 100)
      b2[a, k] ~ dnorm(0, 1.0E-4)
    }
  }
}
"""

# With the precision as U U', U upper triangular, Bartlett's decomposition gives the Wishart prior.
SELECTION = """
model {
  for (i in 1:N) {
    y[i, 1] ~ dnorm(mu[arm[i], 1], d[arm[i], 1])
    leave[i, 1] ~ dbern(ilogit(psi[arm[i], 1] + psi[arm[i], 3] * y[i, 1] UNSEEN2))
  }
  for (i in 1:NY2) {
    y[i, 2] ~ dnorm(mu[arm[i], 2] - u[arm[i], 1] * (y[i, 1] - mu[arm[i], 1]) / sqrt(d[arm[i], 2]),
                    d[arm[i], 2])
  }
  for (i in 1:N2) {
    leave[i, 2] ~ dbern(ilogit(psi[arm[i], 2] + psi[arm[i], 3] * y[i, 2] UNSEEN3))
  }
  for (i in 1:NY3) {
    y[i, 3] ~ dnorm(mu[arm[i], 3] - (u[arm[i], 2] * (y[i, 1] - mu[arm[i], 1])
                    + u[arm[i], 3] * (y[i, 2] - mu[arm[i], 2])) / sqrt(d[arm[i], 3]), d[arm[i], 3])
  }
  for (a in 1:2) {
    for (k in 1:3) {
      mu[a, k] ~ dnorm(0, 1.0E-8)
      d[a, k] ~ dchisqr(k)
      u[a, k] ~ dnorm(0, 1)
      psi[a, k] ~ dnorm(0, 1.0E-4)
    }
    unseen[a] ~ dnorm(0, 1 / 5)
  }
}
"""


def model_and_data(model, arms):
    """The model's text, its data, and the nodes to monitor. Completers come first."""
    y, arm = np.vstack(arms), np.repeat([1, 2], [len(a) for a in arms])
    order = np.argsort(np.isnan(y).sum(axis=1), kind="stable")
    y, arm = y[order], arm[order]
    seen = 3 - np.isnan(y).sum(axis=1)
    data = {"y": y, "arm": arm, "N": len(y), "N2": (seen >= 2).sum()}
    if model in ("MM1", "MM2"):
        data |= {"S": seen, "N3": (seen == 3).sum(), "own": [1, 2 if model == "MM1" else 1]}
        data["c2"] = [a[~np.isnan(a[:, 1]), 0].mean() for a in arms]
        data["c3"] = [a[~np.isnan(a[:, 2]), :2].mean(axis=0) for a in arms]
        return MIXTURE, data, ["eta", "mu", "sigma", "tau", "b2", "b3"]
    mnar = model == "SM"
    data["leave"] = np.column_stack([seen == 1, np.where(seen == 1, np.nan, seen == 2)])
    data |= {"NY2": (seen >= 2 - mnar).sum(), "NY3": (seen >= 3 - mnar).sum()}
    text = SELECTION
    for visit in (2, 3):
        text = text.replace(f"UNSEEN{visit}", f"+ unseen[arm[i]] * y[i, {visit}]" * mnar)
    return text, data, ["mu", "d", "u", "psi", *["unseen"] * mnar]


def run(model, arms, iterations, burn_in=1000, thin=1, chain=1):
    """One chain's draws by node, and the seconds that JAGS took."""
    text, data, nodes = model_and_data(model, arms)
    start = {"mu": [np.nanmean(a, axis=0) for a in arms]}
    if "d" in nodes:
        start |= {"psi": np.zeros((2, 3)), "unseen": np.zeros(2), "d": np.full((2, 3), 0.3)}
    script = [
        *("model in model.bug", "data in data.R", "compile", "parameters in start.R"),
        *("initialize", f"adapt {burn_in // 2}", f"update {burn_in // 2}"),
        *(f"monitor {node}, thin({thin})" for node in nodes),
        *(f"update {iterations}", "coda *"),
    ]
    seed = f'.RNG.name <- "base::Mersenne-Twister"\n.RNG.seed <- {chain}\n'
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.bug").write_text(text)
        (folder / "data.R").write_text(r_dump(data))
        (folder / "start.R").write_text(r_dump(start) + seed)
        (folder / "script").write_text("\n".join(script) + "\n")
        began = time.perf_counter()
        subprocess.run(["jags", "script"], cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - began
        values = np.loadtxt(folder / "CODAchain1.txt")[:, 1]
        index = [line.split() for line in (folder / "CODAindex.txt").read_text().splitlines()]
    draws = pd.DataFrame({node: values[int(a) - 1 : int(b)] for node, a, b in index})
    unused = draws.filter(regex=r"^b[23]\[2").columns if model == "MM2" else []
    return draws.drop(columns=unused), seconds


def r_dump(values):
    lines = []
    for name, value in values.items():
        array = np.asarray(value, dtype=float)
        items = ", ".join(map(repr, array.ravel("F").tolist())).replace("nan", "NA")
        shape = f"structure(c({items}), .Dim = c{array.shape})"
        lines.append(f"{name} <- {shape if array.ndim == 2 else f'c({items})'}\n")
    return "".join(lines)


def parameters(model, draws, arms, a):
    """Arm `a` (from 1), under the package's names."""

    def node(name, k, row=a):
        return draws[f"{name}[{row},{k}]"].to_numpy()

    if model in ("MM1", "MM2"):
        data, row = model_and_data(model, arms)[1], a if model == "MM1" else 1
        b2, b3 = ([node(b, k + 1, row) for k in range(n)] for b, n in (("b2", 2), ("b3", 3)))
        p = {"slope_2_on_1": b2[1], "slope_3_on_1": b3[1], "slope_3_on_2": b3[2]}
        p["intercept_2"] = b2[0] - b2[1] * data["c2"][a - 1]
        p["intercept_3"] = b3[0] - data["c3"][a - 1] @ np.array(b3[1:])
        p |= {"sd_2": node("tau", 1), "sd_3": node("tau", 2)}
        for k in (1, 2, 3):
            p[f"share_pattern_{k}"] = node("eta", k)
            p[f"mean_1_pattern_{k}"], p[f"sd_1_pattern_{k}"] = node("mu", k), node("sigma", k)
        return p
    mu = [node("mu", k) for k in (1, 2, 3)]
    p = {"mean_1": mu[0], **{f"sd_{k}": node("d", k) ** -0.5 for k in (1, 2, 3)}}
    for k, (visit, earlier) in enumerate([(2, 1), (3, 1), (3, 2)], start=1):
        p[f"slope_{visit}_on_{earlier}"] = -node("u", k) * p[f"sd_{visit}"]
    p["intercept_2"] = mu[1] - p["slope_2_on_1"] * mu[0]
    p["intercept_3"] = mu[2] - p["slope_3_on_1"] * mu[0] - p["slope_3_on_2"] * mu[1]
    p |= {"leave_after_1": node("psi", 1), "leave_after_2": node("psi", 2)}
    p["leave_on_seen"] = node("psi", 3)
    if model == "SM":
        p["leave_on_unseen"] = draws[f"unseen[{a}]"].to_numpy()
    return p


def next_mean(p, earlier):
    visit = len(earlier) + 1
    terms = (p[f"slope_{visit}_on_{k}"] * value for k, value in enumerate(earlier, start=1))
    return p[f"intercept_{visit}"] + sum(terms)


def log_odds(p, visit, current, following):
    unseen = p.get("leave_on_unseen", 0) * following
    return p[f"leave_after_{visit}"] + p["leave_on_seen"] * current + unseen


def deviance(p, y):
    """Of the observed data: JAGS's own conditions on the outcomes that it imputed."""
    grid = np.linspace(-6, 6, 49)[:, None]
    weights = stats.norm.pdf(grid) / stats.norm.pdf(grid).sum()
    total = 0
    for subject in y:
        seen = subject[~np.isnan(subject)]
        s = len(seen)
        for j in range(1, s):
            total += stats.norm.logpdf(seen[j], next_mean(p, seen[:j]), p[f"sd_{j + 1}"])
        if "mean_1" not in p:
            total += np.log(p[f"share_pattern_{s}"])
            total += stats.norm.logpdf(seen[0], p[f"mean_1_pattern_{s}"], p[f"sd_1_pattern_{s}"])
            continue
        total += stats.norm.logpdf(seen[0], p["mean_1"], p["sd_1"])
        total += sum(log_expit(-log_odds(p, j, seen[j - 1], seen[j])) for j in range(1, s))
        if s < 3:
            unseen = next_mean(p, seen) + p[f"sd_{s + 1}"] * grid
            total += np.log((weights * expit(log_odds(p, s, seen[-1], unseen))).sum(axis=0))
    return -2 * total


def summaries(y1, y2, y3, s):
    t3 = np.select([s == 1, s == 2], [y1, y2 - y1], y3 - y1)
    return [np.where(s == 3, t3, -y1), np.where(s == 3, t3, 0), t3, t3**2]


def simulated_summaries(p, per_draw, rng):
    shape = (per_draw, len(p["sd_2"]))
    if "mean_1" in p:
        y1 = rng.normal(p["mean_1"], p["sd_1"], shape)
    else:
        u = rng.random(shape)
        s = 1 + (u > p["share_pattern_1"]) + (u > 1 - p["share_pattern_3"])
        mean, sd = (
            np.choose(s - 1, [p[f"{x}_1_pattern_{k}"] for k in (1, 2, 3)]) for x in ("mean", "sd")
        )
        y1 = rng.normal(mean, sd)
    y2 = rng.normal(next_mean(p, [y1]), p["sd_2"])
    y3 = rng.normal(next_mean(p, [y1, y2]), p["sd_3"])
    if "mean_1" in p:
        leaves = [rng.random(shape) < expit(log_odds(p, *x)) for x in ((1, y1, y2), (2, y2, y3))]
        s = np.select(leaves, [1, 2], 3)
    return summaries(y1, y2, y3, s)


def quantities(model, draws, arms, rng):
    result = {"deviance": 0.0}
    for a, y in enumerate(arms, start=1):
        p = parameters(model, draws, arms, a)
        result |= {f"{name}[{a}]": values.mean() for name, values in p.items()}
        result["deviance"] += deviance(p, y).mean()
        observed = summaries(*y.T, 3 - np.isnan(y).sum(axis=1))
        for k, new in enumerate(simulated_summaries(p, 200, rng)):
            parts = {"gof": np.mean((observed[k] - new.mean()) ** 2), "complexity": new.var()}
            for part, value in parts.items():
                result[f"{part}_T{k + 1}"] = result.get(f"{part}_T{k + 1}", 0) + value
    return result


def main():
    """The mean of independent chains, and its standard error."""
    from tests.support import trial_arms

    arms = [y.round(3) for y in trial_arms("SM0", 100)]
    # Centring the data lets JAGS's one-at-a-time updates mix.
    arms = [y - 10 for y in arms]
    stored = {"arms": [np.where(np.isnan(y), None, y).tolist() for y in arms]}
    rng = np.random.default_rng(0)
    for model, iterations in {"MM1": 4000, "MM2": 4000, "SM0": 4000, "SM": 12_000}.items():
        # The first twelve chains alone put SM0's first SD six errors from its closed form.
        chains = 48 if model == "SM0" else 12
        fits = (
            run(model, arms, iterations, 2000, iterations // 2000, k + 1)[0] for k in range(chains)
        )
        table = pd.DataFrame([quantities(model, draws, arms, rng) for draws in fits])
        stored[model] = {name: [v.mean(), v.sem()] for name, v in table.items()}
    STORED.write_text(json.dumps(stored) + "\n")


if __name__ == "__main__":
    main()
