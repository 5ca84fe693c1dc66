"""The options of `davsim build -- COMMAND`, on their way to each run of a compiler."""

import json
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Settings:
    chip: str
    include_dirs: list[str]
    defines: dict[str, str]
    projects: list[str]
    core: str | None
    auto_sync: bool | None

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Settings":
        fields: dict[str, Any] = json.loads(text)
        return cls(**fields)
