import shutil
import subprocess

import pytest

PREAMBLE = r"\documentclass{article}\usepackage{booktabs,amsmath}\begin{document}"


@pytest.fixture
def pdflatex(tmp_path):
    """Compile a fragment, and return the log."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")

    def compiled(body):
        (tmp_path / "d.tex").write_text(rf"{PREAMBLE}{body}\end{{document}}", encoding="utf-8")
        command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "d.tex"]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, errors="replace", check=False
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    return compiled
