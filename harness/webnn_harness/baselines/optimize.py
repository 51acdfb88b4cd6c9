"""Fewer baseline files, with the same result for every recorded platform."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from webnn_harness.baselines.format import Baseline, parse_baseline
from webnn_harness.baselines.paths import Slot, layers
from webnn_harness.baselines.store import BaselineStore
from webnn_harness.model.errors import UsageError


def optimize(store: BaselineStore) -> set[str]:
    """Put the changes into the store, prove them harmless, and give the platforms proved."""
    stored, draft = store.as_stored(), store.as_stored()
    platforms: dict[Slot, list[str]] = {}
    for slot in stored.slots():
        # A file in the user's upper layers would hide the shipped one of any platform.
        sources = stored.sources(built_in=slot.built_in)
        platforms[slot] = sorted({name for source in sources for name in _platforms(source, slot)})
        draft.discard()
        _optimize_slot(store, draft, slot, platforms[slot])
    prove_unchanged(store, platforms)
    return {name for names in platforms.values() for name in names}


def prove_unchanged(store: BaselineStore, platforms: dict[Slot, list[str]]) -> None:
    """Replay the text of each edit in the order of saving, as if a kill could follow any."""
    stored, replay = store.as_stored(), store.as_stored()
    places = {
        slot.path(store.root, layer): (slot, layer)
        for slot, names in platforms.items()
        for layer in _layers_of([*names, *stored.recorded_platforms(slot)])
    }
    for path, _, after in store.edits():
        slot, layer = places[path]
        replay.put(slot, layer, None if after is None else parse_baseline(after, path))
        for platform in platforms[slot]:
            old, new = (s.resolve(slot, platform).baseline.verdicts() for s in (stored, replay))
            if old != new:
                raise UsageError(f"{path}: optimizing would change {platform}; nothing is written")


def _platforms(store: BaselineStore, slot: Slot) -> list[str]:
    return [name for name in store.recorded_platforms(slot) if not store.is_shared(slot, name)]


def _layers_of(platforms: Iterable[str]) -> list[str]:
    """The most general first."""
    found = {layer for platform in platforms for layer in layers(platform)}
    return sorted(found, key=lambda layer: (len(layers(layer)), layer))


def _optimize_slot(
    store: BaselineStore, draft: BaselineStore, slot: Slot, platforms: Sequence[str]
) -> None:
    all_layers = _layers_of([*platforms, *draft.recorded_platforms(slot)])
    for layer in reversed(all_layers):
        if layer not in platforms:
            _hoist(draft, slot, layer, platforms, all_layers)
    for layer in all_layers:
        _remove_if_redundant(draft, slot, layer)
    # The general layers first: a platform then never falls back on a file that is about to go.
    for layer in all_layers:
        if (own := draft.own(slot, layer)) != store.own(slot, layer):
            (store.put if layer in platforms else store.share)(slot, layer, own)


def _hoist(
    store: BaselineStore, slot: Slot, layer: str, platforms: Sequence[str], all_layers: list[str]
) -> None:
    resolved = [store.resolve(slot, name).baseline for name in platforms if layer in layers(name)]
    beneath = [other for other in all_layers if layer in layers(other)]
    files = [own for other in beneath if (own := store.own(slot, other)) is not None]
    if len(files) < 2 or not resolved:
        return
    if all(baseline.verdicts() == resolved[0].verdicts() for baseline in resolved):
        for other in beneath:
            store.put(slot, other, None)
        store.put(slot, layer, _with_comments_of(resolved[0], [*resolved, *files]))


def _remove_if_redundant(store: BaselineStore, slot: Slot, layer: str) -> None:
    own, fallback = store.own(slot, layer), store.resolve(slot, layer, beneath=True)
    if own is None or own.verdicts() != fallback.baseline.verdicts():
        return
    combined = _with_comments_of(fallback.baseline, [own])
    if fallback.layer and fallback.path == slot.path(store.root, fallback.layer):
        store.put(slot, fallback.layer, combined)
    elif combined != fallback.baseline:
        return  # Its comments have nowhere else to go.
    store.put(slot, layer, None)


def _with_comments_of(baseline: Baseline, others: Sequence[Baseline]) -> Baseline:
    def joined(own: tuple[str, ...], more: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
        for comments in more:
            own += tuple(line for line in comments if line not in own)
        return own

    entries = {
        name: replace(
            entry,
            comments=joined(
                entry.comments, (o.entries[name].comments for o in others if name in o.entries)
            ),
        )
        for name, entry in baseline.entries.items()
    }
    return Baseline(entries, joined(baseline.comments, (other.comments for other in others)))
