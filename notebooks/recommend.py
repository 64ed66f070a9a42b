import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Recommend · priorrec")

with app.setup:
    import marimo as mo

    import priorrec_workbench as wb


@app.cell(hide_code=True)
def _():
    mo.Html(wb.navigation("recommend"))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # Recommend

    Point the Evidence PFN at a log and see what each user is likely to want next, and why. It was pretrained on
    synthetic logs only, so fitting is mostly counting, and takes seconds. Start with the demo shop, or bring your own
    file.
    """)


@app.cell
def _():
    wb.show(wb.LogPanel(), wb.RecommendPanel(), wb.ComparePanel())


@app.cell
def _():
    mo.stop(mo.app_meta().mode == "run")  # The app shows only the panels: the cells below need these imports.

    import priorrec as pr

    mo.md(r"""
    ## The library calls

    The panels make calls like these. Copy a cell and go on from there.
    """)
    return (pr,)


@app.cell
def _(pr):
    # `read_log` takes a path, a data frame or the name of a data set. Add `items="products.csv"` for titles and text.
    log = pr.read_log("demo")
    log
    return (log,)


@app.cell
def _(log, pr):
    # Every model has the same methods. Leave the users out to recommend for everyone.
    model = pr.EvidencePFN().fit(log)
    model.recommend(["u1"], k=1)[["user_id", "item_id", "rank"]]
    return (model,)


@app.cell
def _(model):
    # Someone who is not in the log is a list of item ids, oldest first.
    history = ["alder-turntable", "alder-espresso-machine"]
    best = model.recommend(history=history, k=1).item_id[0]
    best
    return best, history


@app.cell
def _(best, history, model):
    # `explain` says how far the score would fall without each history item, and without each signal.
    reasons = model.explain(best, history=history)
    reasons[reasons.kind == "history"].name.tolist()


@app.cell
def _(log, pr):
    # `evaluate` holds out each user's last event. Show `evaluation` itself for intervals and timings.
    evaluation = pr.evaluate(log, ["evidence", "counts", "pop"])
    evaluation.to_frame()[["ndcg@10"]].round(2)


if __name__ == "__main__":
    app.run()
