"""Which figures and errata a run has. The workflow needs this before anything is computed."""

from nonignorable.studies.plan import Plan
from nonignorable.studies.ppma.grid import Cell, lambda_label


def right_cells(plan: Plan) -> list[Cell]:
    """The configured cells whose assumed λ is the true one."""
    grid = plan.ppma
    truths = {name: grid.entries[name].true_lambda for name in grid.designs}
    return [
        cell
        for name, truth in truths.items()
        for cell in grid.cells(name)
        if truth is not None and cell.lam == lambda_label(truth)
    ]


def figure_names(plan: Plan) -> list[str]:
    names = ["z-scores", "reproduced-against-published"]
    if plan.ppma.designs:
        names += ["nested-loop", "coverage"]
        names += [f"zip-n{n}" for n in plan.ppma.sample_sizes if right_cells(plan)]
    return names + ["picks"] * bool(plan.ppl.truths)


def errata_names(plan: Plan) -> list[str]:
    ppma = ["generators", "complete-cases", "bootstrap-slope"] * bool(plan.ppma.designs)
    return ppma + ["rounded-deviances", "stuck-chains"] * bool(plan.ppl.truths)
