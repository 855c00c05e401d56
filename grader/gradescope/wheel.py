"""The installed product, packed as a wheel again, which takes no network and no build tool."""

import base64
import hashlib
import io
import re
import zipfile
from collections.abc import Iterable, Mapping
from importlib import metadata

from grader.assignment import installed
from grader.authoring.needs import IMPORT

NAME = "shatterproof"
#: What grading needs of the package. None of it holds a solution.
PARTS = """
    *.py assignment/**/* batch/__init__.py batch/tasks.py gradescope/__init__.py
    gradescope/memory.py gradescope/proof.py gradescope/run.py intake/**/* judge/**/* kit/**/*
    report/**/* sandbox/**/*
""".split()
#: Those parts import these only on other systems, or for a set that itself uses them.
OPTIONAL = {"pandas", "psutil", "py_landlock"}
TAG = "py3-none-any"
CODE = (".py", "notebook.md")


def repack() -> tuple[str, bytes]:
    """The wheel's file name and content."""
    version = f"{metadata.version(NAME).partition('+')[0]}+gradescope"
    info, files = f"{NAME}-{version}.dist-info", _product()
    # An export from macOS has no pyseccomp to find.
    needs = sorted(providers(imported(files) - OPTIONAL) | {"pyseccomp"})
    headers = ["Metadata-Version: 2.1", f"Name: {NAME}", f"Version: {version}"]
    files[f"{info}/METADATA"] = lines([*headers, *(f"Requires-Dist: {name}" for name in needs)])
    licence = metadata.distribution(NAME).read_text("licenses/LICENSE") or ""
    files[f"{info}/LICENSE"] = licence.encode()
    files[f"{info}/WHEEL"] = lines(
        ["Wheel-Version: 1.0", f"Generator: {NAME}", "Root-Is-Purelib: true", f"Tag: {TAG}"]
    )
    records = [
        f"{path},sha256={_digest(content)},{len(content)}" for path, content in files.items()
    ]
    files[f"{info}/RECORD"] = lines([*records, f"{info}/RECORD,,"])
    return f"{NAME}-{version}-{TAG}.whl", zipped(files)


def constraints(needs: Iterable[str]) -> list[str]:
    """The versions here of these libraries and the wheel's, and of all that they require."""
    versions: dict[str, str] = {}
    pending = [*needs, *providers(imported(_product()) - OPTIONAL)]
    present = {_normal(one.name): one for one in reversed([*metadata.distributions()]) if one.name}
    for name in pending:
        if name in present and name not in versions:
            versions[name] = present[name].version.partition("+")[0]
            required = [line for line in present[name].requires or [] if "extra ==" not in line]
            pending += [_normal(re.split(r"[^\w.-]", line)[0]) for line in required]
    return [f"{name}=={version}" for name, version in sorted(versions.items())]


def imported(files: Mapping[str, bytes]) -> set[str]:
    sources = (body.decode("latin-1") for path, body in files.items() if path.endswith(CODE))
    return {"".join(found) for source in sources for found in IMPORT.findall(source)}


def providers(modules: Iterable[str]) -> set[str]:
    """The installed libraries that these modules come from."""
    known = metadata.packages_distributions()
    return {_normal(name) for module in modules for name in known.get(module, [])} - {NAME}


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files give the same bytes. Scripts can be run."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def lines(texts: Iterable[str]) -> bytes:
    return "".join(f"{text}\n" for text in texts).encode()


def _product() -> dict[str, bytes]:
    package = installed("grader")
    return {
        f"grader/{path.relative_to(package).as_posix()}": path.read_bytes()
        for path in sorted(path for part in PARTS for path in package.glob(part))
        if path.is_file() and path.suffix != ".pyc"
    }


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
