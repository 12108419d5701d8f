"""When no session may start: a usage limit, the money, or an agent that keeps failing at once."""

from __future__ import annotations

from dataclasses import dataclass, field

_FIRST_PAUSE = 15
_LONGEST_PAUSE = 30 * 60
_MOST_BACKING_OFF = 6 * 3600
_MOST_DOUBTS = 3
_LEAST_MONEY = 1e-4


@dataclass
class Brakes:
    max_cost: float | None = None
    spent: float = 0
    shares: dict[str, float] = field(default_factory=dict)
    """What each running session may spend."""
    paused_until: float = 0
    doubts: list[str] = field(default_factory=list)
    """The candidates whose sessions have failed with no change, since the last that succeeded."""
    _pause: float = 0
    _backed_off: float = 0

    @property
    def is_out_of_money(self) -> bool:
        return self.max_cost is not None and self.max_cost - self.spent < _LEAST_MONEY

    @property
    def is_agent_broken(self) -> bool:
        return len(self.doubts) >= _MOST_DOUBTS

    @property
    def is_limit_lasting(self) -> bool:
        return self._backed_off > _MOST_BACKING_OFF

    def allow(self, now: float) -> bool:
        is_stopped = self.is_out_of_money or self.is_agent_broken or self.is_limit_lasting
        return not is_stopped and now >= self.paused_until and (self._unshared() or 0) >= 0

    def share(self, agent: str, free_agents: int) -> float | None:
        """Of the money that no running session has been promised."""
        unshared = self._unshared()
        if unshared is None:
            return None
        self.shares[agent] = (unshared + _LEAST_MONEY) / free_agents
        return self.shares[agent]

    def spend(self, agent: str, cost: float | None) -> None:
        self.shares.pop(agent, None)
        self.spent += cost or 0

    def pause(self, now: float, resets_at: float | None) -> bool:
        """False if the agents were paused already, and for long enough."""
        if now < self.paused_until and (resets_at or 0) <= self.paused_until:
            return False
        if resets_at and resets_at > now:
            self.paused_until = resets_at
        else:
            self._pause = min(max(self._pause * 2, _FIRST_PAUSE), _LONGEST_PAUSE)
            self._backed_off += self._pause
            self.paused_until = now + self._pause
        return True

    def succeed(self, candidate: str) -> list[str]:
        """A session has worked. Gives the other candidates whose failures were therefore their own."""
        own_faults = [each for each in self.doubts if each != candidate]
        self.doubts, self._pause, self._backed_off = [], 0, 0
        return own_faults

    def _unshared(self) -> float | None:
        if self.max_cost is None:
            return None
        return self.max_cost - self.spent - sum(self.shares.values()) - _LEAST_MONEY
