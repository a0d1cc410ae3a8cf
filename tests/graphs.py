"""Random small graphs for the native engine. Run as a script, it checks the seeds that it is given.

Every finite value is a small whole number, so no order of a sum rounds, and native must equal eager exactly.
"""

import math
import random
import sys

import torch
from torch import nn

from rlcli.engine import native

SIZES = 1, 2, 3, 5, 7, 16, 17, 33, 70
SPECIAL = torch.tensor([math.nan, math.inf, -math.inf])


def drawn(shape, generator, special_share):
    values = torch.randint(-3, 4, shape, generator=generator).float()
    specials = SPECIAL[torch.randint(3, shape, generator=generator)]
    return torch.where(torch.rand(shape, generator=generator) < special_share, specials, values)


def bounded(values):
    return torch.where(values.abs() < math.inf, values.clamp(-9, 9), values)


class Graph(nn.Module):
    """Each operation draws its operands from all earlier values, and from views of them."""

    def __init__(self, seed):
        super().__init__()
        self.seed, rng = seed, random.Random(seed)
        self.special_share = rng.choice([0, 0.002, 0.05])
        rows, columns, inner = rng.choices(SIZES, k=3)
        self.shapes = [(rows, columns), (columns, inner), (rng.choice([2, 3]), rows, columns), (columns,), ()]
        generator = torch.Generator().manual_seed(seed)
        self.register_buffer("dense", drawn(self.shapes[0], generator, 0))
        self.register_buffer("transposed", drawn(self.shapes[0][::-1], generator, 0).t())
        self.register_buffer("gapped", drawn((rows, 2 * columns + 1), generator, 0)[:, 1::2])

    def inputs(self, call):
        generator = torch.Generator().manual_seed(1000 * self.seed + call)
        return {str(index): drawn(shape, generator, self.special_share) for index, shape in enumerate(self.shapes)}

    def step(self, inputs):
        rng = random.Random(self.seed)
        values = [*inputs.values(), *self.buffers()]
        writable = list(self.buffers())
        for _ in range(rng.randint(10, 45)):
            operation = rng.choices(OPERATIONS, WEIGHTS)[0]
            if operation is in_place:
                in_place(rng, viewed(rng, rng.choice(writable)), values)
            elif (result := operation(rng, pick(rng, values), values)).numel() <= 20_000:
                values.append(result)
                writable += [result] if operation in (binary, reduction, product, joined) else []
        return {str(index): value for index, value in enumerate([values[-1], *rng.sample(values, 4)])}


def pick(rng, values):
    return viewed(rng, rng.choice(values[-3:] if rng.random() < 0.6 else values))


def viewed(rng, x):
    if not x.dim() or rng.random() < 0.55:
        return x
    axis = rng.randrange(x.dim())
    start = rng.randrange(x.shape[axis])
    return rng.choice(
        [
            lambda: x.permute(rng.sample(range(x.dim()), x.dim())),
            lambda: x.select(axis, start),
            lambda: x.narrow(axis, start, rng.randint(1, x.shape[axis] - start)),
            lambda: x[..., rng.randrange(x.shape[-1]) :: 2],
            lambda: x.unsqueeze(axis),
        ]
    )()


def shaped(rng, shape, values):
    """An earlier value that broadcasts to `shape`, or else one that is made to."""
    fitting = [
        x
        for x in values
        if x.dim() <= len(shape) and all(a in (1, b) for a, b in zip(x.shape[::-1], shape[::-1], strict=False))
    ]
    if rng.random() < 0.7:
        return rng.choice(fitting)
    source, size = pick(rng, values).flatten(), math.prod(shape)
    source = source[None].expand(-(-size // len(source)), -1).flatten()[:size]
    return source.view(shape) if rng.random() < 0.5 else source.view(shape[::-1]).permute([*range(len(shape))][::-1])


def unary(rng, x, values):
    forms = [torch.neg, torch.abs, torch.relu, torch.sign, torch.floor, torch.clone, torch.flatten, lambda x: 2 - x]
    forms += [lambda x: x.clamp(min=-1), lambda x: x.clamp(-2, 1), lambda x: x.isnan().float(), lambda x: bounded(x**2)]
    return rng.choice(forms)(x)


def binary(rng, x, values):
    y, z = shaped(rng, x.shape, values), shaped(rng, x.shape, values)
    forms = [
        lambda: x + y,
        lambda: torch.sub(x, y, alpha=2),
        lambda: x * y,
        lambda: torch.maximum(x, y),
        lambda: torch.minimum(y, x),
        lambda: torch.where(x > y, x, z),
        lambda: x.masked_fill((y <= z) & ~(x == 0), -math.inf),
        lambda: x * ((y != z) | (x >= 1)),
        lambda: x.clamp(y, z),
    ]
    return bounded(rng.choice(forms)())


def integers(rng, x, values):
    whole = torch.where(x.abs() < 100, x, 0).to(rng.choice([torch.int64, torch.int32, torch.int8, torch.uint8]))
    forms = [lambda: whole * 50 + 3, lambda: whole.amax(), lambda: whole.sum(-1), lambda: (whole < 1.5).all(-1)]
    forms += [lambda: whole.bool().any(), lambda: whole.double() - 1, lambda: whole.bfloat16(), lambda: whole & 5]
    return bounded(rng.choice(forms)().float())


def reduction(rng, x, values):
    axes = rng.sample(range(x.dim()), rng.randint(1, x.dim())) if x.dim() else [0]
    keep = rng.random() < 0.5
    forms = [lambda: bounded(x.sum(axes, keep)), lambda: x.amax(axes, keep), lambda: x.amin(axes, keep)]
    return rng.choice([*forms, lambda: bounded(x.argmax(axes[0], keep).float())])()


def product(rng, x, values):
    x = x.reshape(-1, *x.shape[-2:]) if x.dim() > 2 else torch.atleast_2d(x)
    result = x @ (right := shaped(rng, shape := (*x.shape[:-2], x.shape[-1], rng.choice(SIZES)), values).expand(shape))
    if rng.random() < 0.5:
        bias = shaped(rng, result.shape, values)
        result = (torch.addmm if x.dim() == 2 else torch.baddbmm)(bias, x, right)
    return bounded(result.relu() if rng.random() < 0.5 else result)


def joined(rng, x, values):
    parts = [x, shaped(rng, x.shape, values).expand(x.shape), -x]
    return torch.cat(parts, rng.randrange(x.dim())) if x.dim() and rng.random() < 0.7 else torch.stack(parts[:2], -1)


def left_to_torch(rng, x, values):
    x = torch.atleast_1d(x)
    picks = torch.arange(x.shape[0] - 1, -1, -2)
    return rng.choice([lambda: x.flip(0), lambda: x.sort().values, lambda: x[picks], lambda: bounded(x.cumsum(0))])()


def in_place(rng, target, values):
    other = shaped(rng, target.shape, values)
    if other.untyped_storage() is target.untyped_storage():
        other = other.clone()
    forms = [lambda: target.copy_(other), lambda: target.clamp_(max=other), lambda: target.fill_(2), target.neg_]
    rng.choice([*forms, lambda: target.copy_(bounded(target.add_(other)))])()


OPERATIONS = unary, binary, integers, reduction, product, joined, left_to_torch, in_place
WEIGHTS = 3, 6, 1, 3, 3, 1, 0.5, 3


def check(seed):
    eager, compiled = Graph(seed), Graph(seed)
    step = native.load(compiled, Graph.step, compiled.inputs(0))
    for call in range(1, 4):
        outcomes = [
            step(compiled.inputs(call)) | compiled.state_dict(),
            eager.step(eager.inputs(call)) | eager.state_dict(),
        ]
        torch.testing.assert_close(*outcomes, rtol=0, atol=0, equal_nan=True, msg=lambda text: f"seed {seed}: {text}")


if __name__ == "__main__":
    for seed in sys.argv[1:]:
        check(int(seed))
