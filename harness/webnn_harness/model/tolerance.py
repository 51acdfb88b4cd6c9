"""How far a value may be from the expected one."""

from typing import Literal

from msgspec import Struct


class Tolerance(Struct, frozen=True, order=True):
    metric: Literal["ULP", "ATOL"]
    value: float

    def to_json(self) -> dict[str, str | float]:
        return {"metricType": self.metric, "value": self.value}

    def __str__(self) -> str:
        return f"{self.value} ULP" if self.metric == "ULP" else f"ATOL {self.value}"


EXACT = Tolerance("ULP", 0)
