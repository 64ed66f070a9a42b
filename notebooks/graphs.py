import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Graphs · priorrec")

with app.setup:
    import marimo as mo

    import priorrec_workbench as wb


@app.cell(hide_code=True)
def _():
    mo.Html(wb.navigation("graphs"))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # Graphs

    Matching how popular items are is not enough: a prior must also put the right items together. Compare the clusters
    and hubs of a synthetic world with those of a log, and raise the threshold to see which links hold.
    """)


@app.cell
def _():
    wb.show(wb.GraphPanel(), wb.ItemMapPanel())


@app.cell
def _():
    mo.stop(mo.app_meta().mode == "run")  # The app shows only the panels: the cells below need these imports.

    import priorrec as pr
    from priorrec.data.graph import cooccurrence_graph
    from priorrec.models.srpfn.factors import Factors

    mo.md(r"""
    ## The library calls

    The panels make calls like these. Copy a cell and go on from there.
    """)
    return Factors, cooccurrence_graph, pr


@app.cell
def _(cooccurrence_graph, pr):
    # A co-occurrence graph is a sparse matrix: the number of users that two items share, from `threshold` up.
    log = pr.read_log("demo")
    graph = cooccurrence_graph(log, threshold=3)
    print(f"{graph.shape[0]} items, {graph.nnz // 2:,} edges")
    return graph, log


@app.cell
def _(log, pr):
    # `describe` gives the figures of SR-PFN's Table 6 for any log, real or synthetic.
    world = pr.BlockModelPrior(n_items=log.n_items, n_users=log.n_users).sample()
    for each in (log, world.log):
        figures = pr.describe(each, threshold=3)["graph"]
        print(f"{each.name}: mean degree {figures['mean_degree']:.1f}, transitivity {figures['transitivity']:.2f}")


@app.cell
def _(graph, log):
    # Rows and columns are positions in `log.catalog`. These items are most often bought with the espresso machine.
    shared = graph[log.catalog.positions(["alder-espresso-machine"])].toarray()[0]
    {log.catalog.titles[item]: int(shared[item]) for item in (-shared).argsort(kind="stable")[:3]}


@app.cell
def _(Factors, log):
    # The map starts from item vectors: the SVD that SR-PFN reads, or `log.catalog.content_vectors` for text.
    Factors.of(log.histories, log.n_items, rank=32, seed=0).items.shape


if __name__ == "__main__":
    app.run()
