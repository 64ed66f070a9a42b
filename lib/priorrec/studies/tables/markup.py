"""A table of plain text, and its Markdown and LaTeX forms. Names from users' files stay text in both.

pandas' own writers are no shorter: `to_markdown` escapes nothing, and `to_latex` leaves < > | [ as they are.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

LATEX_ESCAPES = str.maketrans(
    {char: rf"\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}", "\n": " ", "\r": " "}
    | {"±": r"$\pm$", "†": r"$\dagger$", "‡": r"$\ddagger$", "α": r"$\alpha$", "×": r"$\times$", "§": r"\S{}"}
    | {"¶": r"\P{}"}
)
# One meaning in every table, in every format and on the pages.
LEGEND = (
    "± is the standard deviation over seeds, and brackets hold a 95% interval over users. "
    "Bold is a win beyond noise: p < .05 after Holm's correction for the number of comparisons."
)
# An underscore inside a word means nothing to Markdown.
MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


class Bold(str):
    pass


class Italic(str):
    pass


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # These come first, and are aligned left.
    has_figures: bool = False  # If so, a LaTeX caption carries the legend, which a Markdown page has at its head.

    def markdown(self) -> str:
        rule = [":--" if column < self.text_columns else "--:" for column in range(len(self.header))]
        lines = [map(_markdown, self.header), rule, *(map(_markdown, row) for row in self.rows)]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return "\n\n".join(part for part in (f"## {_markdown(self.title)}", _markdown(self.note), grid) if part) + "\n"

    def latex(self) -> str:
        """It needs the booktabs package."""
        header, *rows = (" & ".join(map(_latex, line)) + r" \\" for line in (self.header, *self.rows))
        columns = "l" * self.text_columns + "r" * (len(self.header) - self.text_columns)
        caption = f"{self.title}. {self.note} {LEGEND if self.has_figures else ''}".strip()
        opening = [r"\begin{table}", r"\centering\footnotesize", rf"\caption{{{_latex(caption)}}}"]
        grid = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        return "\n".join([*opening, *grid, r"\end{tabular}", r"\end{table}", ""])


def figure(value: float, signed: bool = False) -> str:
    """Four decimals without the leading zero, as the field prints them."""
    return re.sub(r"^([+-]?)0\.", r"\1.", f"{value:+z.4f}" if signed else f"{value:.4f}")


def with_spread(value: float, std: float) -> str:
    """A single seed has no deviation, which is NaN."""
    return figure(value) + ("" if math.isnan(std) else f" ±{figure(std)}")


def bracketed(low: float, high: float, signed: bool = False) -> str:
    return f"({figure(low, signed)} to {figure(high, signed)})"


def _markdown(text: str) -> str:
    escaped = MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))
    mark = {Bold: "**", Italic: "*"}.get(type(text), "")
    return escaped and f"{mark}{escaped}{mark}"


def _latex(text: str) -> str:
    escaped = text.translate(LATEX_ESCAPES)
    command = {Bold: "textbf", Italic: "textit"}.get(type(text))
    return rf"\{command}{{{escaped}}}" if command and text else escaped
