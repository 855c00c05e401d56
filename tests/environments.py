"""A virtual environment that sees this one's libraries, and that a test may change."""

import site
import sysconfig
import venv
from pathlib import Path


def environment(root, first=""):
    """Its Python, of which every process runs the code `first`."""
    venv.create(root, symlinks=True)
    (packages_of(root) / "machine.py").write_text(first)
    lines = [f"import site; site.addsitedir({path!r})" for path in site.getsitepackages()]
    checkout = str(Path(__file__).parents[1])
    (packages_of(root) / "machine.pth").write_text("\n".join([checkout, *lines, "import machine"]))
    return root / "bin" / "python"


def packages_of(root):
    return Path(sysconfig.get_path("purelib", "venv", {"base": root}))
