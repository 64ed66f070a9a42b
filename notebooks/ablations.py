import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Ablations · priorrec")

with app.setup:
    import marimo as mo

    import priorrec_workbench as wb


@app.cell(hide_code=True)
def _():
    mo.Html(wb.navigation("ablations"))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # Ablations

    Which models win, and which of their parts earn their place? These results are stored with the project, under one
    protocol and with intervals over users. Then run a study yourself, on your own log if you like.
    """)


@app.cell
def _():
    wb.show(wb.BenchmarkPanel(), wb.StudyPanel(), wb.NewStudyPanel())


@app.cell
def _():
    mo.stop(mo.app_meta().mode == "run")  # The app shows only the panels: the cells below need these imports.

    import tempfile

    import priorrec as pr
    from priorrec.studies.frames import benchmark_frame

    mo.md(r"""
    ## The library calls

    The panels make calls like these. Copy a cell and go on from there.
    """)
    return benchmark_frame, pr, tempfile


@app.cell
def _(pr, tempfile):
    # `run_study` gives a row for each trial and metric. Each difference is paired with the model's reference arm.
    with tempfile.TemporaryDirectory() as folder:
        trials = pr.run_study("shuffles", folder, size="smoke")
    trials.query("metric == 'ndcg@10' and series == 'markov'").set_index("arm")[["value", "difference"]].round(2)


@app.cell
def _(benchmark_frame):
    # The stored benchmark and studies are frames too. Here are the logs that `counts` does best on.
    stored = benchmark_frame().query("protocol == 'default' and model == 'counts' and metric == 'ndcg@10'")
    stored.nlargest(3, "value").set_index("log")[["value", "low", "high"]].round(3)


if __name__ == "__main__":
    app.run()
