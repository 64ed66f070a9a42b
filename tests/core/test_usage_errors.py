import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("arguments", "cause"), [("recommend demo -k many", "'-k'"), ("recommend", "Missing argument"), ("guess", "guess")]
)
def test_a_mistyped_command_gets_one_line(arguments, cause):
    done = subprocess.run([sys.executable, "-m", "priorrec", *arguments.split()], capture_output=True, text=True)
    assert done.returncode == 2 and cause in done.stderr and len(done.stderr.splitlines()) == 1


def test_help_imports_nothing_heavy():
    script = "import sys, priorrec.cli; print(*{'torch', 'numba', 'pandas', 'duckdb'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
