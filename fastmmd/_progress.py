"""Progress bars."""

from collections.abc import Iterable
from typing import Any, TypeVar

from fastmmd._extras import needs_extra

Item = TypeVar("Item")


def progress_bar(label: str, **options: Any) -> Any:
    with needs_extra("progress", "progress=True"):
        from tqdm.auto import tqdm
    return tqdm(desc=label, **options)


def tracked(items: Iterable[Item], label: str, progress: bool) -> Iterable[Item]:
    return progress_bar(label, iterable=items) if progress else items
