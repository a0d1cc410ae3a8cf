"""A step as one CUDA graph."""

from collections.abc import Callable

import torch
from torch import nn

from rlcli.engine.trace import Tensors, state_of

_WARM_UP_CALLS = 3


def capture(module: nn.Module, method: Callable[..., Tensors], example: Tensors) -> Callable[[Tensors], Tensors]:
    static_inputs = {key: tensor.clone() for key, tensor in example.items()}
    state = state_of(module)
    before = {name: tensor.detach().clone() for name, tensor in state.items()}
    # Streams and graphs belong to torch's current GPU, which is the first unless it is told otherwise.
    on_device = torch.cuda.device(next(iter(example.values())).device)
    graph = torch.cuda.CUDAGraph()
    try:
        with on_device:
            # Libraries allocate their workspaces on first use, which a capture forbids.
            side = torch.cuda.Stream()
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                for _ in range(_WARM_UP_CALLS):
                    method(module, static_inputs)
            torch.cuda.current_stream().wait_stream(side)
            with torch.cuda.graph(graph, stream=side):
                static_outputs = method(module, static_inputs)
    finally:
        # The warm-up calls were real updates.
        for name, tensor in state.items():
            tensor.detach().copy_(before[name])

    def call(inputs: Tensors) -> Tensors:
        for key, tensor in inputs.items():
            static_inputs[key].copy_(tensor)
        with on_device:
            graph.replay()
        return {key: tensor.detach().clone() for key, tensor in static_outputs.items()}

    return call
