"""The packaged product, away from the checkout."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from running import Up

CHECKOUT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo(source, tmp_path, open_page):
    def pip(python, *arguments):
        subprocess.run(
            [python, "-m", "pip", *arguments, "-q", "--no-deps"], check=True, cwd=tmp_path
        )

    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    python = tmp_path / "venv/bin/python"
    if source == "wheel":
        pip(python, "wheel", CHECKOUT)
    pip(python, "install", next(tmp_path.glob("*.whl"), f"git+{CHECKOUT.as_uri()}"))
    # Borrow the gigabytes of dependencies. A path file does not bring the editable install along.
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    options = {"cwd": tmp_path, "env": {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}}
    where = subprocess.check_output([python, "-c", "import ml_backend as m; print(m)"], **options)
    assert str(packages) in where.decode()

    with Up(
        tmp_path / "demo", command=[python.with_name("round-manager"), "demo"], **options
    ) as up:
        page = open_page(up.prepared())
        assert page.wait_for_photo()["name"].startswith("drawn-")
        assert page.mask().any()
        page.answer("a")
        assert (up.status()["photos"], up.status()["finished"]) == (12, 1)
