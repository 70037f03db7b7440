"""Between rounds: asking the next round's fingerprint probes one at a time, so that a change shows in minutes.

A calm answer waits for its round, which then does not ask that probe again. So glances cost nothing until they find
something.
"""

import random
import time

from msgspec.structs import replace

from probes.runner.asking import Asker
from probes.runner.door import Door
from probes.runner.ledger import Ledger
from probes.runner.monitor import Monitor
from probes.runner.plan import Planned
from probes.runner.rounds import close_round
from probes.verdict.answers import answered


def unglanced(monitor: Monitor, ledger: Ledger) -> list[Planned]:
    """The probes left to glance at. None unless all is well, since then only whole rounds can say more."""
    if ledger.status.verdict.verdict != "stable":
        return []
    fixed = monitor.plan(ledger.index.adaptation).fixed
    return [fixed[key] for key in monitor.engine(ledger).spread if fixed[key].adaptation and key not in ledger.ahead]


def glance(monitor: Monitor, ledger: Ledger, door: Door) -> bool:
    """Returns whether more glances may follow before the next scheduled round. The caller commits."""
    now, left = time.time(), unglanced(monitor, ledger)
    if not left:
        return False
    asker = Asker(monitor.subject, door, monitor.store, monitor.lease.check)
    results = map(asker.ask, random.sample(left, len(left)))
    roster = monitor.plan(ledger.index.adaptation).roster
    *_, (taken, after) = monitor.engine(ledger).glance(ledger.state, results, now, roster)
    if after.verdict.findings or (after.verdict.hurry and len(taken) == len(left)):
        ledger.state = after
        close_round(monitor, ledger, asker, "glance", taken, now, now)
        return False
    ledger.ahead |= {result.key: result for result in taken if result.calls}
    ledger.schedule = replace(ledger.schedule, not_before=asker.throttle.not_before)
    return all(map(answered, taken))
