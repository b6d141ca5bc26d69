"""The problems that the add-on finds by itself, in the shape of the program's diagnostics."""

from .program import Json


class Report:
    """Collects the problems of one export."""

    def __init__(self) -> None:
        # Keyed by the message, because a collection that several files instance has its problems in each.
        self._problems: dict[str, Json] = {}

    def error(self, message: str, node: str = "") -> None:
        self._add("error", message, node)

    def warn(self, message: str, node: str = "") -> None:
        self._add("warning", message, node)

    def problems(self) -> list[Json]:
        return list(self._problems.values())

    def _add(self, severity: str, message: str, node: str) -> None:
        self._problems.setdefault(message, {"severity": severity, "message": message, "location": {"node": node}})
