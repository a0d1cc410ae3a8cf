"""LSTM and GRU memory that resets where an episode begins.

`nn.LSTM` can't reset part of a batch, and an unrolled loop is slow to build. So a traced sequence is one scan
forwards and one backwards, with each cell's derivative written out. The plain loop is the eager path, and the
reference in tests.
"""

from typing import Any

import torch
from torch import Tensor, nn

from rlcli.engine.steps import Tensors
from rlcli.engine.trace import is_tracing, scan


class Lstm:
    """A cell maps gate inputs from the observation (`given`) and from the state (`recalled`) to the next state."""

    gates, parts = 4, 2

    @staticmethod
    def _open(given: Tensor, recalled: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        write, forget, value, read = (given + recalled).chunk(4, -1)
        write, forget, value, read, old = (
            write.sigmoid(),
            forget.sigmoid(),
            value.tanh(),
            read.sigmoid(),
            state.chunk(2, -1)[1],
        )
        return write, forget, value, read, old, forget * old + write * value

    @classmethod
    def step(cls, given: Tensor, recalled: Tensor, state: Tensor) -> Tensor:
        *_, read, _, cell = cls._open(given, recalled, state)
        return torch.cat([read * cell.tanh(), cell], -1)

    @classmethod
    def step_back(cls, given: Tensor, recalled: Tensor, state: Tensor, d_next: Tensor) -> tuple[Tensor, ...]:
        write, forget, value, read, old, cell = cls._open(given, recalled, state)
        (d_output, d_cell), squashed = d_next.chunk(2, -1), cell.tanh()
        d_cell = d_cell + d_output * read * (1 - squashed * squashed)
        d_gates = [
            d_cell * value * write * (1 - write),
            d_cell * old * forget * (1 - forget),
            d_cell * write * (1 - value * value),
            d_output * squashed * read * (1 - read),
        ]
        return torch.cat(d_gates, -1), torch.cat(d_gates, -1), torch.cat([torch.zeros_like(old), d_cell * forget], -1)


class Gru:
    gates, parts = 3, 1

    @staticmethod
    def _open(given: Tensor, recalled: Tensor) -> tuple[Tensor, ...]:
        (given_reset, given_keep, given_value), (reset, keep, value) = given.chunk(3, -1), recalled.chunk(3, -1)
        reset = (given_reset + reset).sigmoid()
        return reset, (given_keep + keep).sigmoid(), value, (given_value + reset * value).tanh()

    @classmethod
    def step(cls, given: Tensor, recalled: Tensor, state: Tensor) -> Tensor:
        _, keep, _, value = cls._open(given, recalled)
        return value + keep * (state - value)

    @classmethod
    def step_back(cls, given: Tensor, recalled: Tensor, state: Tensor, d_next: Tensor) -> tuple[Tensor, ...]:
        reset, keep, recalled_value, value = cls._open(given, recalled)
        d_value = d_next * (1 - keep) * (1 - value * value)
        d_gates = [d_value * recalled_value * reset * (1 - reset), d_next * (state - value) * keep * (1 - keep)]
        return torch.cat([*d_gates, d_value], -1), torch.cat([*d_gates, d_value * reset], -1), d_next * keep


def _advance(cell: Any, state: Tensor, given: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    recalled = state[:, : weight.shape[1]] @ weight.t()
    return cell.step(given, recalled, state), recalled


def looped(cell: Any, givens: Tensor, carries: Tensor, state: Tensor, weight: Tensor) -> Tensor:
    states = []
    for given, carry in zip(givens, carries, strict=True):
        state, _ = _advance(cell, state * carry, given, weight)
        states.append(state)
    return torch.stack(states)


class Scanned(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, cell: Any, givens: Tensor, carries: Tensor, state: Tensor, weight: Tensor) -> Tensor:
        # Laid out once as the product reads it, which would otherwise transpose it at every step.
        transposed = weight.t().contiguous().t()

        def body(state: Tensor, given: Tensor, carry: Tensor) -> list[Tensor]:
            before = state * carry
            after, recalled = _advance(cell, before, given, transposed)
            return [after, after, before, recalled]

        states, befores, recalleds = scan(body, state, [givens, carries])
        context.cell = cell
        context.save_for_backward(givens, recalleds, befores, carries, weight)
        return states

    @staticmethod
    def backward(context: Any, d_states: Tensor) -> tuple[Tensor | None, ...]:
        *sequences, weight = context.saved_tensors
        width, befores = weight.shape[1], sequences[2]

        def body(d_later: Tensor, d_own: Tensor, *saved: Tensor) -> list[Tensor]:
            given, recalled, before, carry = saved
            d_given, d_recalled, d_before = context.cell.step_back(given, recalled, before, d_later + d_own)
            d_before[:, :width] += d_recalled @ weight
            return [d_before * carry, d_given, d_recalled]

        d_givens, d_recalleds = scan(body, torch.zeros_like(befores[0]), [d_states, *sequences], reverse=True)
        d_weight = d_recalleds.flatten(0, 1).t() @ befores[..., :width].flatten(0, 1)
        return None, d_givens, None, None, d_weight


class Stateful(nn.Module):
    """A part that carries a vector from step to step, as the policy's input `key`. Each episode starts it at zero."""

    def __init__(self, key: str, state_size: int) -> None:
        super().__init__()
        self.key, self.state_size = key, state_size


class Memory(Stateful):
    """One step of `[seat, ...]`; or, where the inputs hold `first`, sequences of `[time, seat, ...]`."""

    def __init__(self, kind: str, inputs: int, width: int, key: str) -> None:
        super().__init__(key, width * (Lstm if kind == "lstm" else Gru).parts)
        self.kind, self.width = kind, width
        self.given = nn.Linear(inputs, self.cell.gates * width)
        self.recalled = nn.Linear(width, self.cell.gates * width, bias=False)

    @property
    def cell(self) -> Any:
        return Lstm if self.kind == "lstm" else Gru

    def forward(self, features: Tensor, inputs: Tensors) -> tuple[Tensor, Tensors]:
        given, state, weight = self.given(features), inputs[self.key], self.recalled.weight
        if "first" in inputs:
            over_time = Scanned.apply if is_tracing() else looped
            state = over_time(self.cell, given, (~inputs["first"]).float()[..., None], state, weight)
        else:
            state, _ = _advance(self.cell, state, given, weight)
        return state[..., : self.width], {f"next.{self.key}": state}
