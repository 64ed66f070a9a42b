"""A table of plain text, and its Markdown and LaTeX forms. Names from users' files stay text in both."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

LATEX_ESCAPES = str.maketrans(
    {char: rf"\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}", "\n": " ", "\r": " "}
    | {"±": r"$\pm$", "†": r"$\dagger$", "‡": r"$\ddagger$", "α": r"$\alpha$", "×": r"$\times$"}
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

    def markdown(self) -> str:
        rule = [":--" if column < self.text_columns else "--:" for column in range(len(self.header))]
        lines = [map(_markdown, self.header), rule, *(map(_markdown, row) for row in self.rows)]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return "\n\n".join(part for part in (f"## {_markdown(self.title)}", _markdown(self.note), grid) if part) + "\n"

    def latex(self) -> str:
        """It needs the booktabs package."""
        header, *rows = (" & ".join(map(_latex, line)) + r" \\" for line in (self.header, *self.rows))
        columns = "l" * self.text_columns + "r" * (len(self.header) - self.text_columns)
        opening = [r"\begin{table}", r"\centering\footnotesize", rf"\caption{{{_latex(f'{self.title}. {self.note}')}}}"]
        grid = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        return "\n".join([*opening, *grid, r"\end{tabular}", r"\end{table}", ""])


def figure(value: float, signed: bool = False) -> str:
    """Four decimals without the leading zero, as the field prints them."""
    return re.sub(r"^([+-]?)0\.", r"\1.", f"{value:+z.4f}" if signed else f"{value:.4f}")


def _markdown(text: str) -> str:
    escaped = MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))
    mark = {Bold: "**", Italic: "*"}.get(type(text), "")
    return escaped and f"{mark}{escaped}{mark}"


def _latex(text: str) -> str:
    escaped = text.translate(LATEX_ESCAPES)
    command = {Bold: "textbf", Italic: "textit"}.get(type(text))
    return rf"\{command}{{{escaped}}}" if command and text else escaped
