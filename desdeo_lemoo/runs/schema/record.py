"""The base of every stored record."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict

Stored = TypeVar("Stored", bound="Record")
Built = TypeVar("Built")


class Record(BaseModel):
    """Where a field has the same name in the program, `of` and `built` carry it over. Others are passed to them."""

    model_config = ConfigDict(extra="forbid", from_attributes=True, defer_build=True)

    @classmethod
    def of(cls: type[Stored], source: object, **fields: Any) -> Stored:
        return cls(**{name: getattr(source, name) for name in cls.model_fields if name not in fields}, **fields)

    def built(self, kind: Callable[..., Built], **fields: Any) -> Built:
        return kind(**dict(self) | fields)
