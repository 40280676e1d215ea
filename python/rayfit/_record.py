"""Read-only views of C structs. A field is converted when it is first read, by its C type."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from ._native import NULL, c_text, copy_of, ffi, to_text
from .camera import Camera
from .pose import Pose

Shape = str | Callable[[Any], tuple[int, ...]]
CLASSES: dict[str, Any] = {"rayfit_camera": Camera, "rayfit_pose": Pose}
NUMBERS = {"double": "f8", "int": "i4", "uint8_t": "u1", "uint32_t": "u4", "uint64_t": "u8"}


@cache
def name_of(kind: Any) -> str:
    return str(kind.cname).split()[-1]


def dtype_of(kind: Any) -> np.dtype[Any]:
    if kind.kind == "array":
        return np.dtype((dtype_of(kind.item), (kind.length,)))
    if kind.kind != "struct":
        return np.dtype(NUMBERS.get(kind.cname, np.uintp))
    return np.dtype(
        {
            "names": [name for name, _ in kind.fields],
            "formats": [dtype_of(field.type) for _, field in kind.fields],
            "offsets": [field.offset for _, field in kind.fields],
            "itemsize": ffi.sizeof(kind),
        }
    )


@cache
def words_of(kind: Any) -> dict[int, str]:
    return {
        number: name.removeprefix("RAYFIT_").removeprefix("TRIAL_").lower()
        for number, name in kind.elements.items()
    }


def from_c(kind: Any, value: Any, owner: object, shape: tuple[int, ...] | None = None) -> Any:
    """`shape` is that of the array behind a pointer. Structs without a class become its rows."""
    if kind.kind == "primitive":
        return value
    if kind.kind == "enum":
        return words_of(kind)[value]
    if kind.kind == "array":
        return copy_of(value, (), dtype_of(kind))
    if name_of(kind) == "rayfit_names":
        return [to_text(value.names[index]) for index in range(value.count)]
    if name_of(kind) == "rayfit_camera" or name_of(kind) == "rayfit_pose":
        return CLASSES[name_of(kind)]._from_c(value)
    if kind.kind == "struct":
        return CLASSES[name_of(kind)]._view(ffi.addressof(value), owner)
    if shape is None:
        if value == NULL:
            return None
        return to_text(value) if kind.item.cname == "char" else from_c(kind.item, value[0], owner)
    if name_of(kind.item) in CLASSES:
        return [from_c(kind.item, value[index], owner) for index in range(shape[0])]
    if value == NULL and kind.item.kind == "primitive":
        return None
    return copy_of(value, shape if value else (0,), dtype_of(kind.item))


def to_c(kind: Any, value: Any, kept: list[Any]) -> Any:
    """The reverse. What the answer points to lives as long as `kept`."""
    if kind.kind == "primitive":
        return value
    if kind.kind == "enum":
        return next(number for number, word in words_of(kind).items() if word == value)
    if kind.kind == "array":
        return np.asarray(value).tolist()
    if value is None:
        return NULL
    if name_of(kind) == "rayfit_names":
        kept.append([c_text(name) for name in value])
        kept.append(ffi.new("char *[]", kept[-1]))
        return len(value), kept[-1]
    if kind.kind == "struct":
        kept.append(value._to_c())
        return kept[-1][0]
    if isinstance(value, np.ndarray):
        kept.append(ffi.from_buffer(f"{kind.item.cname}[]", value))
    elif isinstance(value, list):
        kept.append(ffi.new(f"{kind.item.cname}[]", [to_c(kind.item, one, kept) for one in value]))
    else:
        kept.append(c_text(value) if isinstance(value, str) else value._to_c())
    return kept[-1]


class Record:
    _kind: ClassVar[Any]
    _fields: ClassVar[dict[str, Any]]
    _shapes: ClassVar[dict[str, Shape]]  # of its arrays: a count's name, or a function of it
    _pointer: Any
    _owner: object

    def __init_subclass__(cls, struct: str, **shapes: Shape) -> None:
        cls._kind, cls._shapes = ffi.typeof(f"rayfit_{struct}"), shapes
        cls._fields = {name: field.type for name, field in cls._kind.fields}
        CLASSES[f"rayfit_{struct}"] = cls

    @classmethod
    def _view(cls, pointer: Any, owner: object) -> Self:
        view = cls.__new__(cls)
        vars(view).update(_pointer=pointer, _owner=owner)
        return view

    def _to_c(self) -> Any:
        return self._pointer

    def _read(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        rule = self._shapes.get(name)
        shape = (getattr(self, rule),) if isinstance(rule, str) else rule and rule(self)
        value = from_c(self._fields[name], getattr(self._pointer, name), self._owner, shape)
        if type(self).__annotations__.get(name) is bool:
            value = bool(value)
        return vars(self).setdefault(name, value)

    if not TYPE_CHECKING:  # so that a checker knows only the declared fields

        def __getattr__(self, name):
            return self._read(name)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is read-only")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *type(self).__annotations__]

    def __repr__(self) -> str:
        def brief(value: object) -> str:
            is_long = isinstance(value, list | np.ndarray) and np.size(value) > 16
            return "..." if is_long else repr(value)

        names = type(self).__annotations__
        fields = ", ".join(f"{name}={brief(getattr(self, name))}" for name in names)
        return f"{type(self).__name__}({fields})"

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def __setstate__(self, values: dict[str, Any]) -> None:
        kept: list[Any] = [values]
        given = {name: to_c(self._fields[name], value, kept) for name, value in values.items()}
        vars(self).update(values, _pointer=ffi.new(f"{self._kind.cname} *", given), _owner=kept)
