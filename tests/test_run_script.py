"""run.py, which makes its own environment."""

import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parent.parent


def test_it_takes_over_an_environment_that_the_user_made(tmp_path):
    for name in ("run.py", ".python-version"):
        shutil.copy(PROJECT / name, tmp_path)
    (tmp_path / "pyproject.toml").write_text("not a project, so that nothing is downloaded")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)
    command = [sys.executable, tmp_path / "run.py", "--test"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "SameFileError" not in result.stderr
    assert result.returncode == 2  # It got as far as pip, which refused the project.
