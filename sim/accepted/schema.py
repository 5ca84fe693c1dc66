"""One entry as the file of accepted findings holds it. A null is as good as no value."""

from typing import Annotated

from pydantic import BaseModel, Field

from davsim.base.schemas import WholeNumber
from davsim.traces.findings import Severity


class StoredPlace(BaseModel, extra="forbid"):
    file: str
    function: str
    statements: list[str] = Field(min_length=1)


class StoredEntry(BaseModel, extra="forbid"):
    kind: str
    places: list[StoredPlace] = Field(min_length=1)
    severity: Severity | None = None
    count: Annotated[WholeNumber, Field(ge=1)] | None = None
    reason: str | None = None
