import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Pretrain · priorrec")

with app.setup:
    import marimo as mo

    import priorrec_workbench as wb


@app.cell(hide_code=True)
def _():
    mo.Html(wb.navigation("pretrain"))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # Pretrain

    Train any of the three models on synthetic data, on a GPU if there is one. Start with the `smoke` preset. For MPT,
    watch the loss fall towards the Bayes limit. As soon as a run has saved, the other pages offer its checkpoint.
    """)


@app.cell
def _():
    wb.show(wb.PretrainPanel())


@app.cell
def _():
    mo.stop(mo.app_meta().mode == "run")  # The app shows only the panels: the cells below need these imports.

    import tempfile
    from pathlib import Path

    import priorrec as pr
    from priorrec.training.record import Run

    mo.md(r"""
    ## The library calls

    The panels make calls like these. Copy a cell and go on from there.
    """)
    return Path, Run, pr, tempfile


@app.cell
def _(Path, pr, tempfile):
    # `pretrain` runs in this process. Settings change the preset's recipe. Give a folder of your own to keep the run.
    scratch = tempfile.TemporaryDirectory()
    runs = Path(scratch.name)
    run = pr.pretrain("mpt", runs / "first", "smoke", train={"steps": 40, "device": "cpu"})
    print(run.status, "at step", run.curve[-1]["step"])
    return run, runs


@app.cell
def _(pr, run):
    # The record holds the curve, and the folder is a checkpoint wherever a model's name would do.
    first = next(row for row in run.curve if "gap" in row)
    print(f"The Bayes limit is {first['bayes']:.2f} nats.")
    print("The gap has narrowed:", pr.bayes_gap(run.folder, chains=32)["gap"] < first["gap"])


@app.cell
def _(Run, runs):
    # `Job.pretrain` takes the same arguments and returns at once. Running it again finds the job, and starts no other.
    # The job has `stop` and `resume`; give it a folder in `wb.work_folder() / "runs"` to watch it in the panel above.
    job = wb.Job.pretrain("mpt", runs / "second", "smoke", prior={"alpha": 0.5})
    job.wait()
    Run.at(job.folder).status


if __name__ == "__main__":
    app.run()
