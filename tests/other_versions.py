"""Writes the list of names that only other versions of Python and its libraries have.

    python -m tests.other_versions OTHER_PYTHON...

Each argument is the interpreter of an environment with other versions than this one's.
"""

import inspect
import json
import subprocess
import sys
import textwrap
import warnings
from importlib import import_module
from pathlib import Path

TABLE = Path(__file__).parent.parent / "grader/sandbox/guest/other_versions.txt"
LIBRARIES = "numpy", "pandas", "scipy", "sklearn", "matplotlib"
MODULES = """
    builtins asyncio bisect collections copy csv dataclasses datetime decimal enum fractions
    functools heapq itertools json math operator os.path pathlib random re statistics string typing
    numpy numpy.linalg numpy.random numpy.fft numpy.ma numpy.polynomial numpy.testing
    pandas pandas.api.types pandas.plotting pandas.testing pandas.core.groupby pandas.core.window
    pandas.core.resample pandas.core.indexes.accessors pandas.core.strings.accessor
    scipy scipy.integrate scipy.interpolate scipy.linalg scipy.optimize scipy.signal scipy.sparse
    scipy.spatial.distance scipy.special scipy.stats
    sklearn.calibration sklearn.cluster sklearn.compose sklearn.datasets sklearn.decomposition
    sklearn.discriminant_analysis sklearn.ensemble sklearn.feature_extraction.text
    sklearn.feature_selection sklearn.impute sklearn.inspection sklearn.linear_model
    sklearn.manifold sklearn.metrics sklearn.mixture sklearn.model_selection sklearn.naive_bayes
    sklearn.neighbors sklearn.neural_network sklearn.pipeline sklearn.preprocessing sklearn.svm
    sklearn.tree sklearn.utils
    matplotlib.axes matplotlib.cm matplotlib.figure matplotlib.legend matplotlib.pyplot
""".split()


def describe():
    """For each module, class and function here: its public names, or its keywords."""
    found = {}

    def add(library, owner, names):
        found.setdefault(f"{library} {owner}", set()).update(names)

    def public(owner):
        return {name: getattr(owner, name, None) for name in dir(owner) if name[0] != "_"}

    def add_keywords(library, name, function):
        try:
            parameters = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):
            return
        named = (one.name for one in parameters if one.kind.name.startswith(("POSITIONAL_OR", "K")))
        add(library, f"{name}()", (one for one in named if one != "self"))

    for module_name in MODULES:
        try:
            module = import_module(module_name)
        except ImportError:
            continue
        library = module_name.partition(".")[0]
        library = library if library in LIBRARIES else "Python"
        members = public(module)
        if ".core." not in module_name:  # whose classes alone are public
            add(library, module.__name__, members.keys() & getattr(module, "__all__", members))
        for name, member in members.items():
            add_keywords(library, name, member)
            if inspect.isclass(member):
                add(library, member.__name__, public(member))
                for method_name, method in public(member).items():
                    add_keywords(library, method_name, method)
    return {owner: sorted(names) for owner, names in found.items()}


def main(pythons):
    ours, others = describe(), {}
    for python in pythons:
        theirs = json.loads(subprocess.check_output([python, "-I", __file__]))
        for owner in theirs.keys() & ours.keys():
            others.setdefault(owner, set()).update(set(theirs[owner]) - set(ours[owner]))
    lines = [f"{owner} {' '.join(sorted(names))}" for owner, names in others.items() if names]
    heading = """\
        # Written by `python -m tests.other_versions`. Each line has a library, one of its modules,
        # classes or functions, and the names or keywords that this has only in other versions.
        """
    TABLE.write_text(textwrap.dedent(heading) + "\n".join(sorted(lines)) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:]:
        main(sys.argv[1:])
    else:
        print(json.dumps(describe()))
