"""Fits PyTorch to the sandbox, if a notebook imports it."""

from typing import Any

from grader.sandbox.guest import imports, seeds


def install() -> None:
    imports.when_imported("torch", _adapt)


def _adapt(torch: Any) -> None:
    seeds.follow(torch.default_generator.manual_seed)
    batches = torch.utils.data.DataLoader.__iter__

    def without_workers(loader: Any) -> Any:
        """They would hand tensors over through a socket and /dev/shm, which are closed."""
        loader.num_workers = loader.timeout = 0
        return batches(loader)

    torch.utils.data.DataLoader.__iter__ = without_workers
