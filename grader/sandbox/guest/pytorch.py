"""Fits PyTorch to the sandbox, if a notebook imports it."""

import sys
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import PathFinder
from typing import Any

from grader.sandbox.guest import seeds


class Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, *_: Any, **__: Any) -> Any:
        spec: Any = name == "torch" and PathFinder.find_spec(name, path)
        if not (spec and spec.loader):
            return None
        run = spec.loader.exec_module

        def run_and_adapt(torch: Any) -> None:
            run(torch)
            _adapt(torch)

        spec.loader.exec_module = run_and_adapt
        return spec


def install() -> None:
    sys.meta_path.insert(0, Finder())


def _adapt(torch: Any) -> None:
    seeds.follow(torch.default_generator.manual_seed)
    batches = torch.utils.data.DataLoader.__iter__

    def without_workers(loader: Any) -> Any:
        """They would hand tensors over through a socket and /dev/shm, which are closed."""
        loader.num_workers = loader.timeout = 0
        return batches(loader)

    torch.utils.data.DataLoader.__iter__ = without_workers
