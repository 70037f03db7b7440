"""The demo's narration. Every figure in it is read from the running sidecar."""

import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from proxy.cli.terminal import console, plain, say
from proxy.cli.views import print_standings
from proxy.demo.provider import MODEL
from proxy.demo.stage import Stage, set_stage

USERS = 60
READING_TIME = 3


def tell(addresses: Mapping[str, str], stay: bool) -> None:
    with set_stage(addresses) as stage:
        _chapter("1. Learn what normal looks like", pause=False)
        console.print(f"A simulated provider serves {MODEL!r}. Everything else is the real product.")
        console.print("$ sidecanary baseline record", style="dim")
        stage.record()
        console.print("$ sidecanary run", style="dim")
        with stage.sidecar():
            print_standings([stage.wait_for(lambda verdict: verdict["verdict"] == "stable")])

            _chapter("2. The app's calls go through")
            _serve(stage)
            _gauge(stage, 0)

            _chapter("3. A storm of 429s")
            stage.provider.throttling = True
            _serve(stage)
            print_standings([stage.wait_for(lambda verdict: verdict["verdict"] == "inconclusive")])
            console.print("\nThat is the provider's uptime. An absent answer is not a wrong one, so there is no drift:")
            _gauge(stage, 0)
            stage.provider.throttling = False
            stage.wait_for(lambda verdict: verdict["verdict"] == "stable")
            console.print("The storm has passed, and the verdict is stable again.")

            _chapter(f"4. The provider swaps the model, and still calls it {MODEL!r}")
            stage.provider.swapped = True
            _serve(stage)
            console.print("Every status is 200, and no ordinary monitor would stir. The probes see it:\n")
            print_standings([stage.wait_for(_paged_for_accuracy)])
            console.print("\nPrometheus pages on this:")
            _gauge(stage, 2)
            if stay:
                _stay(stage)
            else:
                console.print(f"\nThe status page was at {stage.ui}; `sidecanary demo --stay` keeps it up.")
    console.print("\nNext, your own provider:", style="bold")
    console.print("  sidecanary run --upstream https://api.openai.com --probe-model gpt-4o-mini", soft_wrap=True)


def _stay(stage: Stage) -> None:
    console.print(f"\nThe status page is at {stage.ui}, and the metrics at {stage.admin}/metrics.", soft_wrap=True)
    console.print(f"Try: sidecanary baseline accept --config {stage.config} --by me --reason fine", soft_wrap=True)
    console.print("Ctrl-C ends the demo.")
    with suppress(KeyboardInterrupt):
        while True:
            stage.serve_users(5)
            time.sleep(1)


def _paged_for_accuracy(verdict: dict[str, Any]) -> bool:
    return verdict["verdict"] == "page" and any(finding["channel"] == "accuracy" for finding in verdict["findings"])


def _chapter(title: str, pause: bool = True) -> None:
    if pause and sys.stdout.isatty():
        time.sleep(READING_TIME)
    console.print(f"\n{title}\n", style="bold underline")


def _serve(stage: Stage) -> None:
    for (tier, outcome), count in stage.serve_users(USERS).items():
        console.print(f"{count} of the app's {USERS} calls ended as {outcome} (tier: {tier}).")


def _gauge(stage: Stage, level: int) -> None:
    say(plain(f"  {stage.drift_level(level)}", "cyan"))
