"""The batch form of `numbers_in`: the numbers in the infos that came with episodes' ends."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

import numpy as np

from rlcli.envs.apis import Info
from rlcli.envs.batches.env import FINAL_KEYS
from rlcli.envs.batches.values import as_array, as_infos
from rlcli.envs.infos import numbers_in
from rlcli.envs.spaces import MASK_KEY, Arrays

_NO_METRICS = *FINAL_KEYS, "final_info", MASK_KEY


def last_numbers(infos: Info, rows: np.ndarray, were_reset: np.ndarray, agents: Sequence[Hashable]) -> Arrays:
    """Each number in the copies that `rows` lists, as a mean over the agents. It is NaN where a copy lacks it.

    `were_reset`, [copies], marks those that the env has reset already, whose last infos it may have set apart.
    """
    numbers = _numbers(infos, rows, len(were_reset), agents)
    if "final_info" not in infos:
        return numbers
    finals = _numbers(as_infos(infos["final_info"]), rows, len(were_reset), agents)
    return {
        name: np.where(were_reset[rows], finals.get(name, np.nan), numbers.get(name, np.nan))
        for name in finals | numbers
    }


def _numbers(infos: Info, rows: np.ndarray, copies: int, agents: Sequence[Hashable]) -> Arrays:
    by_agent = [own for key, own in infos.items() if key in agents and isinstance(own, Mapping)]
    found: dict[str, list[np.ndarray]] = {}
    for source in (infos, *by_agent):
        for name, values in _columns(source, rows, copies, len(agents)):
            found.setdefault(name, []).append(values)
    means = {}
    for name, parts in found.items():
        values = np.concatenate(parts, axis=1)
        is_finite = np.isfinite(values)
        counts = is_finite.sum(1)
        means[name] = np.where(is_finite, values, 0).sum(1) / np.where(counts, counts, np.nan)
    return means


def _columns(
    infos: Mapping[str, object], rows: np.ndarray, copies: int, agents: int
) -> Iterator[tuple[str, np.ndarray]]:
    """Each key's values, as [rows, 1] or [rows, agents]."""
    for key, given in infos.items():
        name, values = str(key), as_array(given)
        if name.startswith("_") or name in _NO_METRICS or not isinstance(values, np.ndarray):
            continue
        if values.shape == (copies,) and values.dtype == object:
            numbers = np.array([numbers_in([{name: value}]).get(name, np.nan) for value in values[rows]])
        elif values.shape in ((copies,), (copies, 1), (copies, agents)) and values.dtype.kind in "fiub":
            numbers = values[rows].astype(float)
        else:
            continue
        # A VectorEnv's infos say under `_key` which copies have `key`.
        if isinstance(has_key := infos.get(f"_{name}"), np.ndarray):
            numbers[~has_key[rows].astype(bool)] = np.nan
        yield name, numbers.reshape(len(rows), -1)
