import marimo

__generated_with = "0.26.1"
app = marimo.App(width="medium", app_title="Attention · priorrec")

with app.setup:
    import marimo as mo

    import priorrec_workbench as wb


@app.cell(hide_code=True)
def _():
    mo.Html(wb.navigation("attention"))


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # Attention

    SR-PFN learns in context: its prompt holds other users with their answers, and a mask decides what each token may
    read. See how that mask is built, then what trained networks do with the freedom that they have.
    """)


@app.cell
def _():
    wb.show(wb.MaskPanel(), wb.AttentionPanel())


@app.cell
def _():
    mo.stop(mo.app_meta().mode == "run")  # The app shows only the panels: the cells below need these imports.

    import priorrec as pr
    from priorrec.models.srpfn.view import prompt_layout

    mo.md(r"""
    ## The library calls

    The panels make calls like these. Copy a cell and go on from there.
    """)
    return pr, prompt_layout


@app.cell
def _(prompt_layout):
    # `prompt_layout` builds a prompt of placeholders with the same code that the model uses.
    prompt = prompt_layout(examples=1, history_length=2, candidates=2)
    for label, row in zip(prompt.labels, prompt.mask, strict=True):
        print(f"{label:>16} {''.join('#' if is_open else '.' for is_open in row)}")
    return (prompt,)


@app.cell
def _(prompt):
    # Every cell has a reason. May the query's last token read the example's first?
    prompt.reasons[-1, 0]


@app.cell
def _(pr):
    # `attention` gives [layers, heads, tokens, tokens] for a history. The models `mpt`, `sasrec` and `lm` have it too.
    model = pr.SRPFN(examples=2).fit(pr.read_log("demo"))
    history = ["alder-espresso-machine", "alder-coffee-grinder"]
    weights, labels = model.attention(history)
    closed = ~model.prompt(history).mask
    print(f"Layers and heads: {weights.shape[:2]}; the prompt ends with {labels[-1]}")
    print(f"Weight in a row: {weights.sum(axis=-1).mean():.3f}; on closed cells: {weights[..., closed].sum():.3f}")


if __name__ == "__main__":
    app.run()
