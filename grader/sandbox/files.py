"""Which files a run may read and write, as a Landlock ruleset."""

import os
import site
import sys
from collections.abc import Collection, Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.abi import ABIVersion, get_supported_fs, get_supported_scope

READ = AccessFs.READ_FILE | AccessFs.READ_DIR | AccessFs.EXECUTE
FILE_RIGHTS = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.EXECUTE | AccessFs.TRUNCATE
SCRATCH = ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.MAKE_SOCK | AccessFs.IOCTL_DEV)

#: Programs and their libraries. Not all of /usr: containers keep applications in /usr/src.
SYSTEM = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts /usr/share/locale
    /usr/share/zoneinfo /etc/ld.so.cache /etc/localtime /etc/fonts /etc/mime.types
    /dev/zero /dev/random /dev/urandom /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
""".split()

#: Our own packages hold solutions, tests and the demo's answers.
OWN_PACKAGES = ("grader", "reference", "assignments")


def ruleset(import_path: Iterable[str], scratch: Path, secrets: Iterable[Path], abi: int) -> int:
    """Read the Python installation, less the `secrets` inside it, and write only `scratch`."""
    handled = get_supported_fs(ABIVersion(abi))
    scope = get_supported_scope(ABIVersion(abi))
    rules = landlock.create_ruleset(landlock.RulesetAttr(handled, 0, scope))

    def allow(path: Path, rights: AccessFs) -> None:
        if not path.is_dir():
            rights &= FILE_RIGHTS
        descriptor = os.open(path, os.O_PATH)
        try:
            landlock.add_rule(rules, landlock.PathBeneathAttr(rights & handled, descriptor))
        finally:
            os.close(descriptor)

    importable = _existing(import_path)
    hidden = _existing([*secrets, *_own_code(), *_other_site_packages(importable)])
    for root in importable | _existing([*SYSTEM, *_python_folders()]):
        for path in _without(root, hidden):
            allow(path, READ)
    for folder in importable - hidden:
        if folder.is_dir():
            allow(folder, AccessFs.READ_DIR)  # an import lists the folder that it searches
    allow(Path(os.devnull), FILE_RIGHTS & ~AccessFs.EXECUTE)
    allow(scratch, SCRATCH)
    return rules


def _without(path: Path, hidden: Collection[Path]) -> Iterator[Path]:
    """Paths that cover `path` but for what is hidden. Landlock can only allow whole trees."""
    if path in hidden:
        return
    inside = {secret for secret in hidden if secret.is_relative_to(path)}
    if not inside:
        yield path
    elif os.access(path, os.R_OK):
        for child in path.iterdir():
            if not child.is_symlink():  # a link is allowed or not where it leads
                yield from _without(child, inside)


def _python_folders() -> list[Path]:
    # Not the prefix itself: `python -m venv .` makes the course folder one.
    parts = "bin", "lib", "lib64", "pyvenv.cfg", "share/zoneinfo"
    return [Path(prefix, part) for prefix in (sys.prefix, sys.base_prefix) for part in parts]


def _own_code() -> list[Path]:
    specs = [find_spec(name) for name in OWN_PACKAGES]
    packages = [Path(spec.origin).parent for spec in specs if spec and spec.origin]
    checkouts = [path.parent for path in packages if (path.parent / "pyproject.toml").exists()]
    return packages + [path for path in checkouts if path.name != "site-packages"]


def _other_site_packages(importable: set[Path]) -> set[Path]:
    """A virtual environment's base may hold a second copy of the course."""
    return _existing(site.getsitepackages([sys.base_prefix])) - importable


def _existing(paths: Iterable[str | Path]) -> set[Path]:
    return {Path(path).resolve() for path in paths if path and os.path.exists(path)}
