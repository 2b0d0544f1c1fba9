"""Request rate limits for each user."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field

BYTES_PER_TOKEN = 64 * 1024  # A request costs one token, and one more for each block of this size.


@dataclass
class RateLimiter:
    """A token bucket for each user."""

    burst: int
    tokens_per_second: float
    _full_at: dict[str, float] = field(default_factory=dict)

    def acquire_tokens(self, user_tag: str, size: int = 0) -> int:
        """0 if the request is allowed. Otherwise the seconds until it would be."""
        now = time.monotonic()
        cost = min(1 + size // BYTES_PER_TOKEN, self.burst)
        full_at = max(self._full_at.get(user_tag, now), now) + cost / self.tokens_per_second
        if (delay := round(full_at - now - self.burst / self.tokens_per_second, 6)) > 0:
            return math.ceil(delay)
        self._full_at[user_tag] = full_at
        return 0


@dataclass
class RateLimiters:
    requests: RateLimiter = field(default_factory=lambda: RateLimiter(120, tokens_per_second=10))
    attempts: RateLimiter = field(default_factory=lambda: RateLimiter(30, tokens_per_second=0.5))
    uploads: RateLimiter = field(default_factory=lambda: RateLimiter(120, tokens_per_second=2))
