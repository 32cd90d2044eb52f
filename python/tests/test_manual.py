"""The Python programs of the manual run."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "python/README.md", "docs/guide/python.md"])
def test_programs_run(page, samples, tmp_path, monkeypatch, capsys):
    (tmp_path / "samples").symlink_to(samples)
    monkeypatch.chdir(tmp_path)
    for program in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        exec(program, {})
    assert "converged" in capsys.readouterr().out
