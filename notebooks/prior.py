import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Prior · priorrec")

with app.setup:
    import marimo as mo

    import priorrec_workbench as wb


@app.cell(hide_code=True)
def _():
    mo.Html(wb.navigation("prior"))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # Prior

    A pretrained model knows only the worlds that its prior can make. SR-PFN's users walk a graph of items: **α** is the
    chance to follow an edge rather than restart, and a small **γ** makes a few items far more attractive than the rest.
    Slide them until the blue curve lies on the real one, or press Match.
    """)


@app.cell
def _():
    wb.show(wb.PriorPanel())


@app.cell
def _():
    mo.stop(mo.app_meta().mode == "run")  # The app shows only the panels: the cells below need these imports.

    import priorrec as pr
    from priorrec.data.skew import log_statistics
    from priorrec.priors.reference import real_statistics

    mo.md(r"""
    ## The library calls

    The panels make calls like these. Copy a cell and go on from there.
    """)
    return log_statistics, pr, real_statistics


@app.cell
def _(pr):
    # A prior is a frozen set of settings: `follow` is α and `degree_exponent` is γ. A world holds an ordinary log.
    prior = pr.BlockModelPrior(n_items=1000, n_users=4000, follow=0.5, degree_exponent=2.5)
    world = prior.sample(seed=0)
    world.log
    return (prior,)


@app.cell
def _(log_statistics, prior):
    # The same statistics serve synthetic and real logs. As γ grows, the top tenth of the items gets fewer events.
    for gamma in (2.0, 3.0, 5.0):
        statistics = log_statistics(prior.replace(degree_exponent=gamma).sample().log)
        print(f"γ = {gamma}: head fraction {statistics.head_fraction:.2f}")


@app.cell
def _(pr, real_statistics):
    # `fit_prior` takes a log, or the stored statistics of a real one, and finds settings whose worlds look like it.
    fit = pr.fit_prior(real_statistics()["lastfm"])
    fit.to_frame()[["statistic", "target", "matched"]].round(2)


@app.cell
def _(pr, prior):
    # Any model runs on a synthetic log, so you can test a setting: the higher α, the more the last item tells.
    for alpha in (0.1, 0.9):
        sparse = prior.replace(follow=alpha, mean_degree=8).sample().log
        hits = pr.evaluate(sparse, ["markov", "pop"]).to_frame()["hr@10"]
        print(f"α = {alpha}: HR@10 of markov {hits['markov']:.2f}, of pop {hits['pop']:.2f}")


if __name__ == "__main__":
    app.run()
