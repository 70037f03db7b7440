"""Between rounds: asking the next round's fingerprint probes one at a time, so that a change shows in minutes.

A calm answer waits for its round, which then does not ask that probe again. So glances cost nothing until they find
something.
"""

import time

from msgspec.structs import replace

from probes.runner.asking import Asker
from probes.runner.budget import UNBILLED
from probes.runner.door import Door
from probes.runner.ledger import Ledger
from probes.runner.monitor import Monitor
from probes.runner.plan import Planned
from probes.runner.rounds import close_round
from probes.verdict.answers import answered


def unglanced(monitor: Monitor, ledger: Ledger) -> list[Planned]:
    """The probes left to glance at. None unless all is well, since then only whole rounds can say more.

    The order is always the same, or a probe could come round again while a gateway still has its answer.
    """
    verdict = ledger.state.verdict
    replaying = any(notice.kind == "replayed" for notice in verdict.notices)  # one answer alone cannot show that
    if replaying or {verdict.verdict, ledger.status.verdict.verdict} != {"stable"}:
        return []
    fixed, keys = monitor.plan(ledger.index.adaptation).fixed, monitor.engine(ledger).spread - ledger.ahead.keys()
    return [fixed[key] for key in sorted(keys) if fixed[key].adaptation]


def glance(monitor: Monitor, ledger: Ledger, door: Door) -> bool:
    """Returns whether more glances may follow before the next scheduled round. The caller commits."""
    now, left = time.time(), unglanced(monitor, ledger)
    if not left:
        return False
    asker = Asker(monitor.subject, door, monitor.store, monitor.lease.check)
    roster = monitor.plan(ledger.index.adaptation).roster
    *_, (taken, after) = monitor.engine(ledger).glance(ledger.state, map(asker.ask, left), now, roster)
    if after.verdict.findings or (after.verdict.hurry and len(taken) == len(left)):
        ledger.state = after
        close_round(monitor, ledger, asker, "glance", taken, now, now)
        return False
    # A call that was turned away cost nothing, and would say nothing of how things stand at its round.
    ledger.ahead |= {result.key: result for result in taken if result.calls and result.outcome not in UNBILLED}
    ledger.schedule = replace(ledger.schedule, not_before=asker.throttle.not_before)
    return all(map(answered, taken))
