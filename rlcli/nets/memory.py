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
    """A cell gives the next state from its gates' inputs: `from_x` of the features, and `from_h` of the hidden state.

    An LSTM's state is `[h, c]`, side by side.
    """

    gates, state_parts = 4, 2

    @staticmethod
    def _gates(from_x: Tensor, from_h: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The input gate, the forget gate, the candidate and the output gate, in torch's order."""
        i, f, g, o = (from_x + from_h).chunk(4, -1)
        return i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()

    @classmethod
    def step(cls, from_x: Tensor, from_h: Tensor, state: Tensor) -> Tensor:
        i, f, g, o = cls._gates(from_x, from_h)
        _, old_c = state.chunk(2, -1)
        c = f * old_c + i * g
        return torch.cat([o * c.tanh(), c], -1)

    @classmethod
    def step_back(cls, from_x: Tensor, from_h: Tensor, state: Tensor, d_next: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The gradients of `step`'s three arguments, from that of its result."""
        i, f, g, o = cls._gates(from_x, from_h)
        _, old_c = state.chunk(2, -1)
        tanh_c = (f * old_c + i * g).tanh()
        d_h, d_c = d_next.chunk(2, -1)
        d_c = d_c + d_h * o * (1 - tanh_c * tanh_c)
        d_gates = [
            d_c * g * i * (1 - i),
            d_c * old_c * f * (1 - f),
            d_c * i * (1 - g * g),
            d_h * tanh_c * o * (1 - o),
        ]
        return torch.cat(d_gates, -1), torch.cat(d_gates, -1), torch.cat([torch.zeros_like(old_c), d_c * f], -1)


class Gru:
    """As `Lstm`. A GRU's state is `h` alone."""

    gates, state_parts = 3, 1

    @staticmethod
    def _gates(from_x: Tensor, from_h: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The reset gate, the update gate, the candidate, and the hidden state's share in the candidate."""
        x_r, x_z, x_n = from_x.chunk(3, -1)
        h_r, h_z, h_n = from_h.chunk(3, -1)
        r = (x_r + h_r).sigmoid()
        return r, (x_z + h_z).sigmoid(), (x_n + r * h_n).tanh(), h_n

    @classmethod
    def step(cls, from_x: Tensor, from_h: Tensor, state: Tensor) -> Tensor:
        _, z, n, _ = cls._gates(from_x, from_h)
        return n + z * (state - n)

    @classmethod
    def step_back(cls, from_x: Tensor, from_h: Tensor, state: Tensor, d_next: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        r, z, n, h_n = cls._gates(from_x, from_h)
        d_n = d_next * (1 - z) * (1 - n * n)
        d_r = d_n * h_n * r * (1 - r)
        d_z = d_next * (state - n) * z * (1 - z)
        return torch.cat([d_r, d_z, d_n], -1), torch.cat([d_r, d_z, d_n * r], -1), d_next * z


Cell = type[Lstm] | type[Gru]


def _advance(cell: Cell, state: Tensor, from_x: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    """The next state, and the `from_h` that led to it."""
    hidden = state[:, : weight.shape[1]]
    from_h = hidden @ weight.t()
    return cell.step(from_x, from_h, state), from_h


def looped(cell: Cell, from_xs: Tensor, keeps: Tensor, state: Tensor, weight: Tensor) -> Tensor:
    """The states `[time, seat, ...]`. `keeps` is 0 where an episode begins, and otherwise 1."""
    states = []
    for from_x, keep in zip(from_xs, keeps, strict=True):
        state, _ = _advance(cell, state * keep, from_x, weight)
        states.append(state)
    return torch.stack(states)


class Scanned(torch.autograd.Function):
    """`looped`, as one scan in each direction. A scan's body returns the carried value, and then what to stack."""

    @staticmethod
    def forward(context: Any, cell: Cell, from_xs: Tensor, keeps: Tensor, state: Tensor, weight: Tensor) -> Tensor:
        # Laid out once as the product reads it, which would otherwise transpose it at every step.
        transposed = weight.t().contiguous().t()

        def body(state: Tensor, from_x: Tensor, keep: Tensor) -> list[Tensor]:
            before = state * keep
            after, from_h = _advance(cell, before, from_x, transposed)
            return [after, after, before, from_h]

        states, befores, from_hs = scan(body, state, [from_xs, keeps])
        context.cell = cell
        context.save_for_backward(from_xs, from_hs, befores, keeps, weight)
        return states

    @staticmethod
    def backward(context: Any, d_states: Tensor) -> tuple[Tensor | None, ...]:
        from_xs, from_hs, befores, keeps, weight = context.saved_tensors
        width = weight.shape[1]

        def body(d_carried: Tensor, d_own: Tensor, *saved: Tensor) -> list[Tensor]:
            from_x, from_h, before, keep = saved
            d_from_x, d_from_h, d_before = context.cell.step_back(from_x, from_h, before, d_carried + d_own)
            d_before[:, :width] += d_from_h @ weight
            return [d_before * keep, d_from_x, d_from_h]

        sequences = [d_states, from_xs, from_hs, befores, keeps]
        d_from_xs, d_from_hs = scan(body, torch.zeros_like(befores[0]), sequences, reverse=True)
        d_weight = d_from_hs.flatten(0, 1).t() @ befores[..., :width].flatten(0, 1)
        return None, d_from_xs, None, None, d_weight


class Stateful(nn.Module):
    """A part that carries a vector from step to step, as the policy's input `key`. Each episode starts it at zero."""

    def __init__(self, key: str, state_size: int) -> None:
        super().__init__()
        self.key, self.state_size = key, state_size


class Memory(Stateful):
    """One step of `[seat, ...]`; or, where the inputs hold `first`, sequences of `[time, seat, ...]`."""

    def __init__(self, kind: str, inputs: int, width: int, key: str) -> None:
        cell: Cell = Lstm if kind == "lstm" else Gru
        super().__init__(key, width * cell.state_parts)
        self.cell, self.width = cell, width
        # The input's weights and the hidden state's, under the names by which they are stored.
        self.given = nn.Linear(inputs, cell.gates * width)
        self.recalled = nn.Linear(width, cell.gates * width, bias=False)

    def forward(self, features: Tensor, inputs: Tensors) -> tuple[Tensor, Tensors]:
        from_x, state, weight = self.given(features), inputs[self.key], self.recalled.weight
        if "first" in inputs:
            over_time = Scanned.apply if is_tracing() else looped
            keeps = (~inputs["first"]).float()[..., None]
            state = over_time(self.cell, from_x, keeps, state, weight)
        else:
            state, _ = _advance(self.cell, state, from_x, weight)
        return state[..., : self.width], {f"next.{self.key}": state}
