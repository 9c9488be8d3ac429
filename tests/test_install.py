"""The package, installed outside the checkout as users install it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def as_wheel(folder):
    subprocess.check_call([*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, CHECKOUT])
    return next(folder.glob("*.whl"))


def as_git_url(folder):
    if not (shutil.which("git") and (CHECKOUT / ".git").exists()):
        pytest.skip("this is not a git checkout")
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.parametrize("source", [as_wheel, as_git_url])
def test_an_installed_gadfly_runs(shell, tmp_path_factory, source):
    venv = tmp_path_factory.mktemp("venv")
    subprocess.check_call([sys.executable, "-m", "venv", "--without-pip", venv])
    (packages,) = venv.glob("lib/*/site-packages")
    # The dependencies are borrowed. The checkout is not, since their .pth files go unread.
    (packages / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    python, before = venv / "bin" / "python", set(venv.rglob("*"))
    subprocess.check_call([python, *PIP[1:], "install", *OFFLINE, "-I", source(venv)])
    assert (packages / "gadfly_core" / "py.typed").exists()
    installed = [*packages.iterdir(), *venv.glob("bin/*")]
    assert all(path.name.startswith("gadfly") for path in installed if path not in before)

    shell.frame()
    done = shell.run("--html", "page.html", battery="Reader", program=venv / "bin" / "gadfly-coord")
    assert (done.status, done.categories) == (0, ["carried"])
    assert "carried" in (shell.folder / "page.html").read_text()
    where = [python, "-c", "import gadfly_worker; print(gadfly_worker.__file__)"]
    assert subprocess.check_output(where, cwd=venv, text=True).startswith(str(packages))
