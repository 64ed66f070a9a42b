import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Bayes limit · priorrec")

with app.setup:
    import marimo as mo

    import priorrec_workbench as wb


@app.cell(hide_code=True)
def _():
    mo.Html(wb.navigation("bayes_limit"))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # Bayes limit

    MPT is pretrained on random Markov chains, a new one for every sequence. For that prior the best possible prediction
    has a closed form, so we can see exactly how much the network has learned. Move away from the settings that it was
    pretrained on, and watch the gap.
    """)


@app.cell
def _():
    wb.show(wb.BayesPanel(), wb.MatrixPanel())


@app.cell
def _():
    mo.stop(mo.app_meta().mode == "run")  # The app shows only the panels: the cells below need these imports.

    import numpy as np

    import priorrec as pr
    from priorrec.evaluation.bayes import BayesProbe

    mo.md(r"""
    ## The library calls

    The panels make calls like these. Copy a cell and go on from there.
    """)
    return BayesProbe, np, pr


@app.cell
def _(pr):
    # `bayes_gap` measures a checkpoint, the shipped one by default, on chains it has never met. Losses are in nats.
    figures = pr.bayes_gap(chains=16, length=256, device="cpu")
    {name: round(figures[name], 2) for name in ("loss", "bayes", "oracle", "gap")}


@app.cell
def _(BayesProbe):
    # A probe loads the checkpoint once. With a larger Dirichlet α, each state has more likely successors.
    probe = BayesProbe(device="cpu")
    for alpha in (0.05, 0.5):
        mean = probe.losses(chains=8, alpha=alpha, length=256).summary()
        print(f"α = {alpha}: Bayes limit {mean['bayes']:.2f}, MPT {mean['loss']:.2f}")
    return (probe,)


@app.cell
def _(np, probe):
    # Both estimates of the transition matrix near the true one as the context grows.
    for context in (32, 1024):
        matrices = probe.matrices(context, length=1024)
        errors = {name: np.nanmean(abs(matrices[name] - matrices["true"]).sum(axis=1)) for name in ("bayes", "model")}
        print(f"Error of a row after {context} states: Bayes {errors['bayes']:.2f}, MPT {errors['model']:.2f}")


if __name__ == "__main__":
    app.run()
