"""One problem in a rule file."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from exgate.errors import InputError, Location

ERROR = "error"
_ALLOWANCE = re.compile(r"#\s*allow:?\s+([\w, -]+)")


class Finding(NamedTuple):
    """`code` is `error` for what stops a file from loading, and otherwise a check's name, such as `loop`."""

    code: str
    message: str
    where: Location

    @classmethod
    def of(cls, error: InputError) -> Finding:
        return cls(ERROR, error.message, error.where or Location(""))

    def __str__(self) -> str:
        code = "" if self.code == ERROR else f" [{self.code}]"
        return str(InputError(self.message + code, self.where if self.where.file else None))

    @property
    def is_allowed(self) -> bool:
        """Whether its line ends in a comment such as `# allow: loop`."""
        comment = _ALLOWANCE.search(self.where.text)
        return self.code != ERROR and comment is not None and self.code in re.split("[, ]+", comment[1])

    def to_json(self) -> dict[str, Any]:
        file, line, column, *_ = self.where
        return {"file": file, "line": line, "column": column, "code": self.code, "message": self.message}
