"""What can be checked of a GPU without one."""

import contextlib
import os
from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from helpers import train

import rlcli
from rlcli.engine import cuda_graph
from rlcli.run.hardware import Hardware


@pytest.mark.parametrize("device", ["mps", "gpu", "cuda:01", "cuda:-1", "cuda:1000"])
def test_an_unknown_device_gets_a_sentence(device):
    with pytest.raises(rlcli.UsageError, match="runs on the CPU or an NVIDIA GPU"):
        train(f"device={device}")


@pytest.mark.parametrize(("device", "is_set"), [("cpu", False), ("cuda:1", True)])
def test_a_gpu_is_told_to_be_deterministic(device, is_set, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    monkeypatch.setattr(torch, "use_deterministic_algorithms", switch := mock.Mock())
    Hardware(device, 1, "eager").activate()
    flags = switch.called, "CUBLAS_WORKSPACE_CONFIG" in os.environ, not torch.backends.cudnn.benchmark
    assert flags == (is_set,) * 3


def test_a_graph_is_captured_and_replayed_on_the_device_of_its_inputs(monkeypatch):
    current, used = [], set()

    class Device:
        def __init__(self, device):
            self.device = device

        def __enter__(self):
            current.append(self.device.type)

        def __exit__(self, *exception):
            current.pop()

    def noting(name, result):
        return lambda *arguments, **options: used.add((name, *current)) or result

    monkeypatch.setattr(torch.cuda, "device", Device)
    monkeypatch.setattr(torch.cuda, "CUDAGraph", lambda: SimpleNamespace(replay=noting("replay", None)))
    names = "Stream", "current_stream", "stream", "graph"
    for name, result in zip(names, [mock.Mock()] * 2 + [contextlib.nullcontext()] * 2, strict=True):
        monkeypatch.setattr(torch.cuda, name, noting(name, result))
    inputs = {"x": torch.ones(1, device="meta")}
    cuda_graph.capture(torch.nn.Module(), lambda module, tensors: tensors, inputs)(inputs)
    assert used == {(name, "meta") for name in (*names, "replay")}
