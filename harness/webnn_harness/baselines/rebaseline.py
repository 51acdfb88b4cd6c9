"""Rewriting baselines from results."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from webnn_harness.baselines.format import Baseline, Expectation, as_comments, split_remark
from webnn_harness.baselines.paths import Slot, layers
from webnn_harness.baselines.store import BaselineStore
from webnn_harness.baselines.verdict import is_covered
from webnn_harness.model.errors import UsageError
from webnn_harness.model.report import Mention, Report, Result
from webnn_harness.model.signature import PASSES, widest


def slot_of(item: Result | Mention, *, built_in: bool = False) -> Slot:
    return Slot(item.target.adapter, item.key, item.target.device, built_in)


def record(store: BaselineStore, slot: Slot, platform: str, baseline: Baseline) -> None:
    """Make a platform resolve to `baseline`, and leave every other recorded one as it was."""
    if baseline == store.resolve(slot, platform).baseline and store.own(slot, platform) is None:
        store.put(slot, platform, None)
        return
    before = {
        other: store.resolve(slot, other).baseline
        for source in store.sources(built_in=slot.built_in)
        for other in source.recorded_platforms(slot)
        if platform in layers(other)[1:]
    }
    fallback = store.resolve(slot, platform, beneath=True).baseline
    needless = baseline == fallback or not (baseline.entries or fallback.entries)
    own = None if needless else baseline
    store.put(slot, platform, own)
    for other, old in before.items():
        if store.resolve(slot, other).baseline.verdicts() != old.verdicts():
            store.put(slot, other, old)
    # Again, to be saved after the copies: a kill in between then changes no other platform.
    store.put(slot, platform, own)


def rebaseline(
    store: BaselineStore, report: Report, platform: str | None = None, reason: str = ""
) -> None:
    """Put a report's results into the store. No entry of a case that did not run changes."""
    results: dict[tuple[str, Slot], dict[str, list[Result]]] = defaultdict(dict)
    for result in report.results:
        place = platform or result.target.platform, slot_of(result, built_in=result.path is None)
        results[place].setdefault(result.name.strip(), []).append(result)
    stale: dict[tuple[str, Slot], set[str]] = defaultdict(set)
    if report.stopped is None and report.shard is None:
        for mention in report.stale:
            layer = platform or mention.target.platform
            built_in = (layer, slot_of(mention, built_in=True)) in results
            stale[layer, slot_of(mention, built_in=built_in)].add(mention.name)
    for layer, slot in sorted({*results, *stale}, key=lambda place: (len(layers(place[0])), place)):
        old = store.resolve(slot, layer).baseline
        new = _updated(old, results[layer, slot], stale[layer, slot], as_comments(reason))
        record(store, slot, layer, new)


def _updated(
    old: Baseline, results: dict[str, list[Result]], stale: Iterable[str], reason: tuple[str, ...]
) -> Baseline:
    entries = dict(old.entries)
    for name in sorted(entries.keys() & stale):
        gone = entries.pop(name)
        # A comment that was typed after a name has been read as a part of it.
        meant, remark = split_remark(name)
        if meant in results:
            kept = entries.get(meant, replace(gone, comments=()))
            entries[meant] = replace(kept, comments=kept.comments + gone.comments + remark)
    for name, same_case in results.items():
        observed = widest([signature for result in same_case for signature in result.observed])
        known = entries.get(name)
        if known and len(known.signatures) > 1 and not any(r.repeats for r in same_case):
            # One run of a flaky case says nothing about its other outcomes.
            if not all(is_covered(signature, known.signatures) for signature in observed):
                entries[name] = replace(known, signatures=widest([*known.signatures, *observed]))
            continue
        _require_agreement(same_case)
        if observed == (PASSES,):
            entries.pop(name, None)
        else:
            entries[name] = Expectation(observed, known.comments if known else reason)
    return Baseline(entries, old.comments)


def _require_agreement(same_case: Sequence[Result]) -> None:
    first = same_case[0]
    for other in same_case[1:]:
        if [s[:2] for s in other.observed] != [s[:2] for s in first.observed]:
            raise UsageError(
                f"the reports disagree on {first.id}: {first.observed[0]} on"
                f" {first.target.platform}, and {other.observed[0]} on {other.target.platform}."
                " One layer cannot hold both: leave out a report, or show flakiness with --repeat"
            )
