"""The base of every stored record."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict

from desdeo_lemoo.core.space import Space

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


class Mirror(Record):
    """A record with the same fields as the class of the program that it `stores`."""

    _kind: ClassVar[type]

    def __init_subclass__(cls, stores: type) -> None:
        super().__init_subclass__()
        cls._kind = stores

    def restore(self, space: Space | None = None) -> Any:
        """With the records inside it. The variables are stored once, and go to every object that has a `space`."""
        return self._kind(**self.inner(space))

    def inner(self, space: Space | None) -> dict[str, Any]:
        shared = {"space": space} if "space" in getattr(self._kind, "__dataclass_fields__", ()) else {}
        return {name: _restored(value, space) for name, value in self} | shared


def _restored(value: Any, space: Space | None) -> Any:
    if isinstance(value, tuple):
        return tuple(_restored(item, space) for item in value)
    return value.restore(space) if isinstance(value, Mirror) else value
