"""The usual way to test a kernel: twelve contiguous inputs of normal values, and a fixed tolerance."""

import inspect
import re
from types import SimpleNamespace
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy the name bfloat16)
import numpy as np
import torch
from specimen import Specimen

import opvet

ITEM = re.compile(r"(?:(?P<name>\w+):)?\s*(?:(?P<dtype>\w+)\[(?P<typed>.*)\]|(?P<axes>.*))")


def parse(items: str) -> list[tuple[str, str | None, list[str]]]:
    """The name, dtype and axes of each item on one side of a signature."""
    matches = [ITEM.fullmatch(item.strip()) for item in items.split(",")] if items else []
    return [(m["name"] or "", m["dtype"], (m["typed"] or m["axes"] or "").split()) for m in matches]


def sizes_of(specimen: Specimen, trial: int) -> dict[str, int]:
    """Small, round, uneven, and one long dimension, three times each."""
    inputs = parse(specimen.signature.split("->")[0])
    names = list(dict.fromkeys(axis for *_, axes in inputs for axis in axes if axis.isidentifier()))
    usual = (5, 32, 100, 4)[trial % 4] if len(names) <= 3 else (3, 8, 10, 3)[trial % 4]
    sizes = dict.fromkeys(names, usual)
    if trial % 4 == 3:
        sizes[names[-1 - trial // 4 % len(names)]] = 1024
    for name, choice in specimen.options.get("sizes", {}).items():
        limited = min(max(sizes[name], choice[0]), choice[1] or 1024) if isinstance(choice, tuple) else choice[-1]
        sizes[name] = limited
    return sizes


def draw(argument: opvet.Arg, shape: list[int], dtype: str, known: dict[str, Any]) -> Any:
    rng = known["rng"]
    if maker := argument.custom or argument.derived:
        known = known | {"shape": tuple(shape)}
        return np.broadcast_to(maker(*(known[name] for name in inspect.signature(maker).parameters)), shape)
    if argument.one_of:
        return rng.choice(argument.one_of, shape)
    if argument.index:
        return rng.integers(0, known[argument.index], shape)
    if argument.low is not None:
        return rng.uniform(argument.low, argument.low + 4 if argument.high is None else argument.high, shape)
    return rng.standard_normal(shape) if "float" in dtype else rng.integers(1, 100, shape) * rng.choice([-1, 1], shape)


def as_tensor(array: Any) -> torch.Tensor:
    if isinstance(array, torch.Tensor):
        return array
    array = np.array(array)
    return torch.from_numpy(array.astype("float32")).bfloat16() if array.dtype == "bfloat16" else torch.tensor(array)


def run_trial(specimen: Specimen, seed: int, trial: int) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Each output of the kernel, beside the float64 reference's rounded to its dtype."""
    options = specimen.options
    sizes = sizes_of(specimen, trial)
    params, variants = (
        {name: values[trial % len(values)] for name, values in options.get(key, {}).items()}
        for key in ("params", "variants")
    )
    if "where" in options and not options["where"](SimpleNamespace(**sizes, **params)):
        return []
    convert = as_tensor if options.get("framework") == "torch" else np.asarray
    known = {"rng": np.random.default_rng([seed, trial]), **sizes, **params}

    def shape_of(axes: list[str]) -> list[int]:
        return [int(axis) if axis.isdigit() else known[axis] for axis in axes]

    inputs, outputs = specimen.signature.split("->")
    narrow, wide = [], []
    for name, dtype, axes in parse(inputs):
        argument = options.get("args", {}).get(name, opvet.Arg())
        if axes == ["scalar"]:
            narrow.append(float(draw(argument, [], "float", known)))
            wide.append(narrow[-1])
            continue
        dtype = dtype or specimen.dtype
        values = draw(argument, shape_of(axes), dtype, known).astype(dtype)
        narrow.append(convert(values))
        wide.append(convert(values.astype("float64" if "float" in dtype else dtype)))
        known[name] = wide[-1]
    owned = parse(outputs) if options.get("out") else []
    buffers = [
        convert(np.zeros(shape_of(axes), dtype or specimen.dtype))
        for _, dtype, axes in owned + parse(options.get("scratch", ""))
    ]
    expected = specimen.reference(*wide, **params)
    returned = specimen.kernel(*narrow, *buffers, **params, **variants)
    actual = tuple(buffers[: len(owned)]) or returned
    actual, expected = ([as_tensor(y) for y in (ys if isinstance(ys, tuple) else [ys])] for ys in (actual, expected))
    return [(got, want.to(got.dtype)) for got, want in zip(actual, expected, strict=True)]


def passes(pairs: list[tuple[torch.Tensor, torch.Tensor]], **tolerance: float) -> bool:
    try:
        for got, want in pairs:
            torch.testing.assert_close(got, want, equal_nan=True, **tolerance)
    except AssertionError:
        return False
    return True


def judge(specimen: Specimen, seed: int) -> dict[str, bool]:
    try:
        with np.errstate(all="ignore"):
            pairs = [pair for trial in range(12) for pair in run_trial(specimen, seed, trial)]
    finally:
        torch.set_flush_denormal(False)  # One of the faults leaves it on.
    return {"assert_close_passes": passes(pairs), "loose_passes": passes(pairs, rtol=1e-2, atol=1e-2)}
