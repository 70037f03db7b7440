"""`sidecanary check`."""

import json
from typing import TYPE_CHECKING, Any

from probes.errors import InputError
from proxy.cli.common import ConfigOption, JsonOption, TargetOption, opened

if TYPE_CHECKING:
    from probes.mirror.settings import Candidate
    from probes.runner.credentials import Credentials
    from probes.runner.monitor import Monitor


def check(config: ConfigOption = None, target: TargetOption = None, as_json: JsonOption = False) -> None:
    """Validate the config and suites, and estimate the cost. Sends nothing."""
    from probes.runner.monitor import Monitor
    from proxy.cli.terminal import plain, say

    with opened(config, target, None) as (settings, targets, store):
        costs = [_cost(Monitor(settings.subject(one), store)) for one in targets]
    mirrors = [_mirror(candidate) for candidate in settings.candidates()]
    if as_json:
        print(json.dumps({"targets": costs, "mirrors": mirrors}, indent=2))
        return
    say(f"{config} is valid. Routes: {', '.join(route.name for route in settings.routes)}.")
    for mirror in mirrors:
        plan = "copies {sample:.1%} of calls on {from} to {model} on {to}, up to {daily_token_budget:,} tokens a day"
        say(f"Mirror {mirror['name']} {plan.format(**mirror)}.")
    if costs:
        _print_costs(costs)
    else:
        say(f"It has no targets, so {'no probe will be sent' if mirrors else 'nothing will be sent or spent'}.")
    for checked in (*costs, *mirrors):
        for warning in checked["warnings"]:
            say(plain(f"{checked['name']}: {warning}", "yellow"))


def _print_costs(costs: list[dict[str, Any]]) -> None:
    from proxy.cli.terminal import print_table, say

    fields = ["probes", "calls_per_day", "tokens_per_day", "most_tokens_per_day", "daily_token_budget"]
    print_table(
        ["Target", "Probes", "Calls a day", "Tokens a day", "At every cap", "Daily budget"],
        [[cost["name"], *(f"{cost[field]:,}" for field in fields)] for cost in costs],
    )
    say("Tokens are estimated, and leave out hidden reasoning.")


def _cost(monitor: "Monitor") -> dict[str, Any]:
    from probes.runner.estimate import estimate

    target, cost = monitor.subject.target, estimate(monitor.plan(None))
    tokens, warnings = round(cost.tokens * target.rounds_per_day), []
    if tokens > target.daily_token_budget:
        hours = 24 * target.daily_token_budget / tokens
        warnings.append(f"the budget covers {hours:.1f} hours of each day; raise `daily_token_budget` or `every`")
    warnings += _key_faults(target)
    return {
        "name": target.name,
        "probes": cost.probes,
        "calls_per_day": round(cost.calls * target.rounds_per_day),
        "tokens_per_day": tokens,
        "most_tokens_per_day": round(cost.most_tokens * target.rounds_per_day),
        "daily_token_budget": target.daily_token_budget,
        "warnings": warnings,
    }


def _mirror(candidate: "Candidate") -> dict[str, Any]:
    mirror = candidate.mirror
    settings = mirror.model_dump(include={"name", "model", "sample", "daily_token_budget"})
    return settings | {"from": candidate.source, "to": candidate.route, "warnings": _key_faults(mirror)}


def _key_faults(credentials: "Credentials") -> list[str]:
    """Not fatal: a config is often checked where its keys are not."""
    try:
        credentials.check()
    except InputError as error:
        return [str(error)]
    return []
