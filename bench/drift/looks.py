"""One slot as the scheduler would run it, were these prompts the fingerprint suite: glances, then the round."""

from msgspec.structs import replace

from probes.verdict.answers import answered


def looks(engine, state, results, now, rng):
    """After each call, the results so far and the state that they show. The last state is the one to keep."""
    order, asked = rng.sample(results, len(results)), 0
    roster, unasked = [replace(each, outcome=None) for each in results], iter(order)
    glancing = state.verdict.verdict == "stable"
    while glancing and asked < len(order):
        for taken, after in engine.glance(state, unasked, now, roster):
            yield order[: asked + len(taken)], after
        asked += len(taken)
        if after.verdict.findings or (after.verdict.hurry and asked == len(order)):
            return
        glancing = answered(taken[-1])
    yield order, engine.judge(state, results, now)
