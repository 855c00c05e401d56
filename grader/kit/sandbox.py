"""What the kit needs of the `sandbox` fixture."""

from typing import Protocol


class Sandbox(Protocol):
    @property
    def cpu_seconds(self) -> float: ...

    def flag(self, reason: str) -> None: ...

    def note(self, text: str) -> None: ...

    def show(self, picture: str) -> None: ...
