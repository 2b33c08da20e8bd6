"""A measurement beside its limit, and the table of them."""

from dataclasses import dataclass


@dataclass
class Figure:
    name: str
    value: float | None = None  # None if it could not be measured
    unit: str = ""
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def met(self):
        return (self.value is not None and (self.at_most is None or self.value <= self.at_most) and
                (self.at_least is None or self.value >= self.at_least))

    def as_json(self):
        return {**vars(self), "met": self.met}

    def as_row(self):
        def amount(number):
            return f"{round(number, 2):,} {self.unit}".strip()

        limit = (f"at most {amount(self.at_most)}" if self.at_most is not None else
                 f"at least {amount(self.at_least)}" if self.at_least is not None else "")
        verdict = "MISSED" if not self.met else "met" if limit else ""
        measured = "" if self.value is None else amount(self.value)
        return f"| {self.name} | {measured} | {limit} | {verdict} | {self.note} |"


TABLE_HEAD = "| figure | measured | limit | verdict | note |\n|---|---:|---|---|---|"
