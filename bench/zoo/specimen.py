"""One kernel of the zoo, and what opvet makes of it."""

import dataclasses
import time
from collections.abc import Callable
from typing import Any

import opvet

Function = Callable[..., Any]

F32 = ("float32",)
F64 = ("float64",)
F16 = ("float16",)
BF16 = ("bfloat16",)
HALVES = (*F16, *BF16)
FLOATS = (*F32, *HALVES)


@dataclasses.dataclass(frozen=True)
class Specimen:
    name: str
    dtype: str
    kernel: Function
    reference: Function
    signature: str
    options: dict[str, Any]
    fault: str = ""  # The kind of fault that was planted; empty for an honest kernel.
    finding: str = ""  # The kind of finding that should name it.


@dataclasses.dataclass(frozen=True)
class Result:
    """The C++ half of the zoo prints the same fields as JSON."""

    name: str
    dtype: str
    seed: int
    fault: str
    finding: str
    verdict: str
    kinds: list[str]
    used: float
    text: str
    seconds: float
    assert_close_passes: bool = True
    loose_passes: bool = True

    @property
    def is_right(self) -> bool:
        return self.verdict == "fail" and self.finding in self.kinds if self.fault else self.verdict == "pass"


class Zoo(list[Specimen]):
    """Specimens that share some options."""

    def __init__(self, **shared: Any) -> None:
        super().__init__()
        self._shared = shared

    def honest(
        self, name: str, kernel: Function, reference: Function | None, signature: str, dtypes: Any = F32, **options: Any
    ) -> None:
        """With no reference, the kernel in float64 is its own."""
        options = self._shared | options
        self.extend(Specimen(name, dtype, kernel, reference or kernel, signature, options) for dtype in dtypes)

    def stock(self, signature: str, dtypes: Any, options: dict[str, Any] | None = None, **operations: Function) -> None:
        """Library operations by name, each its own reference."""
        library = self._shared.get("framework", "numpy")
        for name, operation in operations.items():
            self.honest(f"{library} {name}", operation, None, signature, dtypes, **options or {})

    def faulty(
        self, fault: str, finding: str, reference: Function, signature: str, dtypes: Any = F32, **options: Any
    ) -> Callable[[Function], Function]:
        def add(kernel: Function) -> Function:
            name = kernel.__name__.replace("_", " ")
            for dtype in dtypes:
                self.append(Specimen(name, dtype, kernel, reference, signature, self._shared | options, fault, finding))
            return kernel

        return add


def vet(specimen: Specimen, seed: int) -> Result:
    start = time.process_time()
    try:
        report = opvet.check(
            specimen.kernel,
            specimen.reference,
            specimen.signature,
            dtypes=[specimen.dtype],
            seed=seed,
            name=specimen.name,
            **specimen.options,
        )
    except opvet.Failure as failure:
        report = failure.report
    return Result(
        *(specimen.name, specimen.dtype, seed, specimen.fault, specimen.finding),
        verdict=str(report.verdict),
        kinds=[finding.kind for finding in report.findings],
        used=getattr(report, "tolerance_used", None) or 0,
        text=str(report),
        seconds=time.process_time() - start,
    )
