"""LSTM and GRU memory, against those of torch."""

import pytest
import torch

from rlcli.nets.memory import Memory


@pytest.mark.parametrize(("kind", "reference"), [("lstm", torch.nn.LSTM), ("gru", torch.nn.GRU)])
def test_memory_matches_torch_and_resets(kind, reference):
    torch.manual_seed(0)
    own, theirs, inputs = Memory(kind, 3, 5, "memory"), reference(3, 5), torch.randn(6, 2, 3)
    for target, source in zip(
        theirs.parameters(), [own.given.weight, own.recalled.weight, own.given.bias, 0 * own.given.bias], strict=True
    ):
        target.data.copy_(source)
    first = torch.zeros(6, 2, dtype=torch.bool)
    first[4] = True
    outputs, _ = own(inputs, {"memory": torch.zeros(2, own.state_size), "first": first})
    torch.testing.assert_close(outputs, torch.cat([theirs(inputs[:4])[0], theirs(inputs[4:])[0]]))


@pytest.mark.parametrize("kind", ["lstm", "gru"])
def test_single_steps_add_up_to_a_sequence(kind):
    torch.manual_seed(0)
    memory, inputs = Memory(kind, 3, 5, "memory"), torch.randn(4, 2, 3)
    state = torch.randn(2, memory.state_size)
    whole, _ = memory(inputs, {"memory": state, "first": torch.zeros(4, 2, dtype=torch.bool)})
    for features, expected in zip(inputs, whole, strict=True):
        output, carried = memory(features, {"memory": state})
        torch.testing.assert_close(output, expected)
        state = carried["next.memory"]


@pytest.mark.parametrize("kind", ["lstm", "gru"])
def test_a_cells_written_derivative_matches_autograd(kind):
    torch.manual_seed(0)
    cell = Memory(kind, 3, 5, "memory").cell
    widths = 5 * cell.gates, 5 * cell.gates, 5 * cell.state_parts
    arguments = [torch.randn(2, width, requires_grad=True) for width in widths]
    d_next = torch.randn(2, widths[-1])
    expected = torch.autograd.grad(cell.step(*arguments), arguments, d_next)
    torch.testing.assert_close(cell.step_back(*arguments, d_next), expected)
