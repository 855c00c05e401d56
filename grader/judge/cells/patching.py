"""`unittest.mock.patch`, for the student's code."""

from collections.abc import Callable
from typing import Any, Protocol


class Importer(Protocol):
    def import_(self, name: str) -> Any: ...


def patch_attribute(owner: Callable[[], Any], name: str, *args: Any, **options: Any) -> Any:
    """As `patch.object`, on an owner that passes assignments on to the sandbox."""
    from unittest import mock

    class Target:
        """mock looks for the original in `__dict__`, and puts it back with `setattr`."""

        @property
        def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
            is_made = options.get("create") and not hasattr(owner(), name)
            return {name: None if is_made else getattr(owner(), name)}

        def __setattr__(self, _: str, value: Any) -> None:
            setattr(owner(), name, value)

    # A specification would be taken from a handle, which has every attribute.
    options = {key: value for key, value in options.items() if key not in ("autospec", "spec")}
    return mock.patch.object(Target(), name, *args, **options)


def patch_function(libraries: Importer) -> Any:
    """What a test gets as `unittest.mock.patch`."""
    from unittest import mock

    def find(path: str) -> Any:
        first, *rest = path.split(".")
        owner = libraries.import_(first)
        for position, part in enumerate(rest, 2):
            if not hasattr(owner, part):
                libraries.import_(".".join([first, *rest][:position]))
            owner = getattr(owner, part)
        return owner

    def patch(target: str, *args: Any, **options: Any) -> Any:
        path, _, name = target.rpartition(".")
        if path == "__main__" and not hasattr(find(path), name):
            path = "builtins"  # as mock does for a built-in
        return patch_attribute(lambda: find(path), name, *args, **options)

    def patch_object(owner: Any, name: str, *args: Any, **options: Any) -> Any:
        return patch_attribute(lambda: owner, name, *args, **options)

    vars(patch).update(object=patch_object, dict=mock.patch.dict, stopall=mock.patch.stopall)
    return patch
