"""Random programs of several operators, aimed at the places where a backend changes the layout."""

import random
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Step = Callable[..., Tensor]
# Equal sizes and sizes of 1 are where a mixed-up dim gives no error.
SIZES = (1, 2, 3, 4, 4, 4, 5)


class Scale(nn.Module):
    def __init__(self, sizes: list[int]) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(sizes))

    def forward(self, x: Tensor) -> Tensor:
        return x * self.weight


def steps_for(draw: random.Random, x: Tensor) -> list[tuple[int, Step]]:
    """Each step with its weight. A step may be invalid for this tensor."""
    rank = x.dim()
    dim, other = draw.randrange(rank), draw.randrange(rank)
    order = draw.sample(range(rank), rank)
    channels, width, kernel = x.shape[1], draw.choice(SIZES), draw.choice((1, 3))
    broadcast = [draw.choice((size, 1)) for size in x.shape[dim:]]
    image_order = draw.choice(((0, 2, 3, 1), (0, 3, 1, 2)))
    memory_format = draw.choice((torch.channels_last, torch.contiguous_format))
    steps: list[tuple[int, Step]] = [
        (3, draw.choice((torch.sigmoid, torch.tanh, F.gelu, F.hardswish, F.leaky_relu))),
        (4, lambda x: x.softmax(-1)),
        (1, lambda x: (3 * x).softmax(dim)),
        (2, lambda x: x.permute(order)),
        (1, lambda x: x.transpose(dim, other).contiguous()),
        (1, lambda x: x.clone(memory_format=torch.contiguous_format)),
        (1, lambda x: x.flatten(rank - 2)),
        (1, lambda x: x.unsqueeze(-1)),
        (1, lambda x: x.narrow(dim, 1, x.shape[dim] - 1)),
        (1, lambda x: torch.cat([x, x.tanh()], dim)),
        (1, lambda x: F.pad(x, (1, 0))),
        (1, lambda x: x - x.mean(dim, keepdim=True) / 2),
        (1, lambda x: x @ x.transpose(-1, -2)),
        (2, nn.Linear(x.shape[-1], width)),
        (2, Scale(broadcast)),
    ]
    if rank == 3:
        steps += [(4, nn.Conv1d(channels, width, kernel, padding=kernel // 2))]
    if rank == 4:
        steps += [
            (8, nn.Conv2d(channels, width, kernel, padding=kernel // 2)),
            (1, nn.Conv2d(channels, channels, 3, padding=1, groups=channels)),
            (1, nn.ConvTranspose2d(channels, width, 2, stride=2)),
            (1, nn.PReLU(channels)),
            (2, draw.choice((nn.MaxPool2d(2), nn.AvgPool2d(2)))),
            (1, lambda x: x * x.mean((2, 3), keepdim=True)),
            (1, lambda x: F.interpolate(x, scale_factor=2.0, mode="bilinear")),
            (2, lambda x: x.permute(image_order)),
            (1, lambda x: x.to(memory_format=memory_format)),
        ]
    return steps


def draw_input(draw: random.Random, sizes: list[int]) -> Tensor:
    rank = len(sizes)
    orders = [list(range(rank)), draw.sample(range(rank), rank)]
    orders += [[0, 2, 3, 1]] if rank == 4 else []
    return torch.empty_permuted(sizes, draw.choice(orders)).normal_()


class Program(nn.Module):
    """A chain of steps. Its second input, and each step's input, may be added in on the way."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        draw = random.Random(seed)
        torch.manual_seed(seed)
        sizes = [draw.choice(SIZES) for _ in range(draw.choice((2, 3, 4, 4, 4, 4)))]
        self.inputs = tuple(draw_input(draw, sizes) for _ in range(draw.choice((1, 1, 2))))
        self.steps: list[tuple[Step, bool]] = []
        self.layers = nn.ModuleList()
        x = self.inputs[0]
        for _ in range(draw.randint(2, 6)):
            weights, steps = zip(*steps_for(draw, x))
            (step,) = draw.choices(steps, weights)
            try:
                y = step(x).detach()
            except (RuntimeError, IndexError):
                continue
            # An error could not show in a result whose elements are all alike.
            if 2 <= y.dim() <= 5 and y.numel() > 1 and y.std() > 0.02:
                self.steps.append((step, y.shape == x.shape and draw.random() < 0.2))
                self.layers.extend([step] if isinstance(step, nn.Module) else [])
                x = y

    def forward(self, *inputs: Tensor) -> Any:
        x = inputs[0] if len(inputs) == 1 else inputs[0] + 2 * inputs[1]
        for step, is_residual in self.steps:
            x = x + step(x) if is_residual else step(x)
        return x.tanh()
