"""Are these two results the same?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from . import _core, _cuda
from ._arrays import dtype_name, element_strides, is_torch
from ._report import Failure, Report

__all__ = ["assert_close", "compare"]

_DEEPEST_NESTING = 100


def compare(
    actual: Any,
    expected: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    ulp: int | None = None,
    equal_nan: bool = False,
    check_dtype: bool = True,
    msg: str | Callable[[str], str] | None = None,
    bitwise: bool = False,
    steps: float | None = None,
    scale: float | None = None,
    name: str = "",
    check_device: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    allow_subclasses: bool = True,
    on_device: bool = False,
) -> Report:
    """Compare two arrays or numbers, or nested sequences and mappings of them, and return the Report.

    Give at most one rule; with none, the dtype's default tolerance applies.

    - `rtol` and `atol`: |actual - expected| <= atol + rtol * |expected|, in exact arithmetic.
    - `ulp`: at most this many representable values apart.
    - `bitwise`: the same bits.
    - `steps`: at most this many quantization steps of size `scale` apart.

    Shapes must be equal, and NaN fails unless `equal_nan`. `name` is the subject of the findings. The `check_*` options
    and `allow_subclasses` are PyTorch's. `msg` matters only to `assert_close`, which takes the same options.
    CUDA arrays are copied to the host, unless `on_device` asks to compare them where they are.
    """
    rule = (rtol, atol, ulp, equal_nan, check_dtype, bitwise, steps, scale)
    if allow_subclasses and not check_stride:
        report: Report | None = _core.compare_simple(actual, expected, rule, name)
        if report is not None:
            return report
    checks = (check_device, check_layout, check_stride, allow_subclasses)
    walk = _Walk(_core.Comparison(rule, name), _Rule(*rule), *checks, on_device)
    walk.visit(name, actual, expected, 0)
    return walk.comparison.finish()


def assert_close(
    actual: Any,
    expected: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    ulp: int | None = None,
    equal_nan: bool = False,
    check_dtype: bool = True,
    msg: str | Callable[[str], str] | None = None,
    bitwise: bool = False,
    steps: float | None = None,
    scale: float | None = None,
    name: str = "",
    check_device: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    allow_subclasses: bool = True,
    on_device: bool = False,
) -> None:
    """Raise `opvet.Failure` unless `compare` passes with these options.

    A string `msg` goes above the diagnosis. A callable one is given the diagnosis and returns the whole message.
    """
    __tracebackhide__ = True
    report = compare(
        actual,
        expected,
        rtol=rtol,
        atol=atol,
        ulp=ulp,
        equal_nan=equal_nan,
        check_dtype=check_dtype,
        bitwise=bitwise,
        steps=steps,
        scale=scale,
        name=name,
        check_device=check_device,
        check_layout=check_layout,
        check_stride=check_stride,
        allow_subclasses=allow_subclasses,
        on_device=on_device,
    )
    if report:
        return
    if msg is None:
        raise Failure(report)
    raise Failure(report, msg(str(report)) if callable(msg) else f"{msg}\n{report}")


class _Rule(NamedTuple):
    rtol: float | None
    atol: float | None
    ulp: int | None
    equal_nan: bool
    check_dtype: bool
    bitwise: bool
    steps: float | None
    scale: float | None


@dataclass
class _Walk:
    """Pairs the leaves of two nested structures, and hands each pair to the comparison under its path."""

    comparison: _core.Comparison
    rule: _Rule
    check_device: bool
    check_layout: bool
    check_stride: bool
    allow_subclasses: bool
    on_device: bool

    def visit(self, path: str, actual: Any, expected: Any, depth: int) -> None:
        if depth > _DEEPEST_NESTING:
            raise ValueError(f"the inputs are nested more than {_DEEPEST_NESTING} deep, or contain themselves")
        if isinstance(actual, Mapping) and isinstance(expected, Mapping):
            self._visit_children(path, actual, expected, depth)
        elif _is_sequence(actual) and _is_sequence(expected):
            self._visit_children(path, dict(enumerate(actual)), dict(enumerate(expected)), depth)
        elif actual is None or expected is None:
            if actual is not expected:
                self.comparison.add_missing(path, actual is None)
        else:
            try:
                self._visit_leaves(path, actual, expected)
            except TypeError as error:
                what = f"{type(actual).__name__} with {type(expected).__name__}"
                raise TypeError(f"cannot compare {what}{f' at {path}' if path else ''}: {error}") from error

    def _visit_children(self, path: str, actual: Mapping[Any, Any], expected: Mapping[Any, Any], depth: int) -> None:
        for key, value in expected.items():
            if key in actual:
                self.visit(_child_path(path, key), actual[key], value, depth + 1)
            else:
                self.comparison.add_missing(_child_path(path, key), True)
        for key in actual:
            if key not in expected:
                self.comparison.add_missing(_child_path(path, key), False)

    def _visit_leaves(self, path: str, actual: Any, expected: Any) -> None:
        if not self.allow_subclasses and type(actual) is not type(expected):
            raise TypeError("allow_subclasses=False needs one type on both sides")
        for kind, left, right in self._attributes(actual, expected):
            if left != right:
                self.comparison.add_difference(path, kind, str(left), str(right))
                return
        rule = _leaf_rule(self.rule, actual, expected)
        if self.on_device and (pair := _cuda.export_pair(actual, expected)):
            self.comparison.add_on_device(path, *pair, rule)
        else:
            self.comparison.add(path, actual, expected, rule)

    def _attributes(self, actual: Any, expected: Any) -> list[tuple[str, Any, Any]]:
        """What must agree besides what the engine sees, which is dense values on the host."""
        attributes = []
        if is_torch(actual) and is_torch(expected):
            if self.check_layout:
                attributes.append(("layout", actual.layout, expected.layout))
            if self.check_device:
                attributes.append(("device", actual.device, expected.device))
            if self.rule.check_dtype and any(_is_converted(tensor) for tensor in (actual, expected)):
                attributes.append(("dtype", dtype_name(actual.dtype), dtype_name(expected.dtype)))
        if self.check_stride:
            left, right = element_strides(actual), element_strides(expected)
            if left is not None and right is not None and tuple(actual.shape) == tuple(expected.shape):
                attributes.append(("stride", left, right))
        return attributes


def _is_sequence(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray)


def _child_path(path: str, key: object) -> str:
    if not isinstance(key, str):
        return f"{path}[{key!r}]"
    text = key.encode(errors="backslashreplace").decode()
    return f"{path}.{text}" if path else text


def _is_converted(tensor: Any) -> bool:
    """Whether a PyTorch tensor reaches the engine in another dtype."""
    return bool(tensor.is_quantized) or dtype_name(tensor.dtype) == "complex32"


def _leaf_rule(rule: _Rule, actual: Any, expected: Any) -> _Rule:
    """Restores what conversion loses: the scale of a quantized tensor, and the tolerance of complex32."""
    for tensor in (expected, actual):
        if not (is_torch(tensor) and _is_converted(tensor)):
            continue
        if tensor.is_quantized and rule.steps is not None and rule.scale is None:
            if "per_channel" in str(tensor.qscheme()):
                raise ValueError("a per-channel tensor has no single step; give a scale, or compare int_repr()")
            rule = rule._replace(scale=tensor.q_scale())
        elif not tensor.is_quantized and (rule.rtol, rule.ulp, rule.steps, rule.bitwise) == (None, None, None, False):
            rule = rule._replace(rtol=1e-3)
    return rule
