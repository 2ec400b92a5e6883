"""A share of a run's replicates, for one job of an array."""

import re
from dataclasses import dataclass

from mlhet.core.errors import InputError, listing

MAX_SHARDS = 10_000


@dataclass(frozen=True)
class Shard:
    number: int = 1
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        """From `I/N`. Shard 0 is shard N, so that arrays numbered from 0 and from 1 both cover the run."""
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        number, count = map(int, match.groups()) if match else (0, 0)
        if not (number <= count and 1 <= count <= MAX_SHARDS):
            raise InputError(
                f"--shard must be I/N, such as 3/8, with I from 1 to N and N at most {MAX_SHARDS:,}; "
                f"not {listing([repr(text)])}.",
                "--shard",
            )
        return cls(number or count, count)

    def indices(self, replicates: int) -> range:
        """Every Nth replicate, so that a shard keeps its own when the run is extended."""
        return range(self.number - 1, replicates, self.count)

    def __str__(self) -> str:
        return f"{self.number}/{self.count}"
