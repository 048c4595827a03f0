"""The contest's results as Markdown."""

from collections.abc import Mapping

from benchmarks.contest import ENOUGH_SECONDS, Result, Results, Status, fastest_peer
from benchmarks.entrants import OURS, Entrant
from benchmarks.markdown import memory, seconds, table


def times(scenarios: Mapping[str, Results], timeout: float) -> str:
    header = ["Scenario", *_titles(scenarios), "Fastest peer / API", "Fastest peer / CLI"]
    rows = [
        [name, *(_time(result, timeout) for result in results.values()), *(_ratio(results, ours) for ours in OURS)]
        for name, results in scenarios.items()
    ]
    return table(header, rows)


def peaks(scenarios: Mapping[str, Results]) -> str:
    rows = [
        [name, *(memory(result.peak_bytes) if result.status is Status.FINISHED else "-" for result in results.values())]
        for name, results in scenarios.items()
    ]
    return table(["Peak resident size", *_titles(scenarios)], rows)


def notes(scenarios: Mapping[str, Results], runs: int, thorough: bool) -> str:
    results = [result for results in scenarios.values() for result in results.values()]
    fewer = "" if thorough else f", or of fewer once they add up to {ENOUGH_SECONDS} s"
    lines = [f"Each time is the median of {runs} run{'s' * (runs > 1)} after a warm-up{fewer}."]
    lines.append("A ratio above 1 means that featurestore is the faster.")
    if any(result.status is Status.FINISHED and len(result.runs) == 1 for result in results):
        lines.append("† One run, with no warm-up: it was far behind another peer.")
    if any(result.status is Status.SKIPPED for result in results):
        lines.append("‡ Not run: it ran out of time on a scenario that is no harder.")
    return "\n".join(f"- {line}" for line in lines)


def _titles(scenarios: Mapping[str, Results]) -> list[str]:
    return [entrant.title for entrant in next(iter(scenarios.values()))]


def _time(result: Result, timeout: float) -> str:
    match result.status:
        case Status.FINISHED:
            return seconds(result.seconds) + " †" * (len(result.runs) == 1)
        case Status.TIMED_OUT:
            return f"> {timeout:g} s"
        case Status.SKIPPED:
            return f"> {timeout:g} s ‡"
    return result.status.value


def _ratio(results: Results, ours: Entrant) -> str:
    peer = fastest_peer(results)
    if peer is None or results[ours].status is not Status.FINISHED:
        return "-"
    return f"{results[peer].seconds / results[ours].seconds:.2f}x"
