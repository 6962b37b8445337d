"""Type hints for gilroy's workloads, which need no import from here to run:

    from __future__ import annotations
    from typing import TYPE_CHECKING

    if TYPE_CHECKING:
        from gilroy import Context

    def step(ctx: Context) -> None: ...

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from typing import Any, Mapping, Protocol

__all__ = ["Context"]


class Context(Protocol):
    """What `setup` and `step` receive."""

    @property
    def state(self) -> dict[Any, Any]:
        """Shared by the threads of one trial."""

    @property
    def thread(self) -> int:
        """The inference thread's number, from 0."""

    @property
    def iteration(self) -> int:
        """This thread's step number, from 0."""

    @property
    def seed(self) -> int:
        """The trial's seed."""

    @property
    def params(self) -> dict[str, Any]:
        """The current case; empty when there are none."""

    def output(self, name: str, value: object, expect: object = ...) -> None:
        """Hands over a result that should depend on `params` alone.

        `value` is a number, text, an array or a tensor, or lists, mappings and records of those.
        It is also compared with `expect`, where that is given.
        """

    def attrs(self, name: str, mapping: Mapping[str, object]) -> None:
        """Hands over an operator's attributes, which should depend on `params` alone."""
