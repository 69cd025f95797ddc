"""The models that check-models exports: small ones of one idea each, and four pretrained ones."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

IMAGE = (2, 4, 6, 8)


class Small(nn.Module):
    """An elementwise operator, the step under test, and another elementwise operator."""

    def __init__(self, step: Callable[[Tensor], Tensor], clones: bool = False) -> None:
        super().__init__()
        self.step = step
        self.clones = clones

    def forward(self, x: Tensor) -> Tensor:
        x = torch.sigmoid(x)
        if self.clones:
            x = x.clone(memory_format=torch.contiguous_format)
        return torch.tanh(self.step(x))


class WithTensor(nn.Module):
    """A step that also takes a constant."""

    def __init__(self, step: Callable[[Tensor, Tensor], Tensor], constant: Tensor) -> None:
        super().__init__()
        self.step = step
        self.register_buffer("constant", constant)

    def forward(self, x: Tensor) -> Tensor:
        return self.step(x, self.get_buffer("constant"))


class Encoder(nn.Module):
    """Gives a transformer's last hidden state."""

    def __init__(self, name: str) -> None:
        import transformers

        super().__init__()
        self.model = transformers.AutoModel.from_pretrained(name, attn_implementation="eager")

    def forward(self, x: Tensor) -> Any:
        return self.model(x).last_hidden_state


@dataclass
class Entry:
    make: Callable[[], Any]  # The step of a small model, or a whole pretrained one.
    sizes: tuple[int, ...] = IMAGE
    is_small: bool = True
    takes_tokens: bool = False
    dynamic_dims: dict[int, int] = field(default_factory=dict)  # The bound of each.
    mended: Callable[[Tensor], Tensor] | None = None  # If the advised clone goes inside the step.


def batch_norm() -> nn.Module:
    norm = nn.BatchNorm2d(4)
    norm(torch.randn(IMAGE) * torch.arange(1, 5).view(4, 1, 1))
    return norm


def branch(x: Tensor, then: Callable[[Tensor], Tensor]) -> Any:
    return torch.cond(x.sum() > 0, then, torch.cos, (x,))


def timm_model(name: str) -> Any:
    import timm

    return timm.create_model(name, pretrained=True)


STEPS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": F.relu,
    "gelu": F.gelu,
    "exp": torch.exp,
    "hardswish": F.hardswish,
    "clamp": lambda x: x.clamp(0.3, 0.6),
    "add": lambda x: x + x * x,
    "where": lambda x: torch.where(x > 0.5, x, -x),
    "gate": lambda x: x * x.mean((2, 3), keepdim=True),
    "center": lambda x: x - x.mean(1, keepdim=True),
    "flip": lambda x: x.flip(3),
    "roll": lambda x: x.roll(1, 2),
    "permute": lambda x: x.permute(0, 2, 3, 1),
    "transpose": lambda x: x.transpose(2, 3),
    "slice": lambda x: x[:, 1:3],
    "stride": lambda x: x[:, :, ::2],
    "select": lambda x: x[:, 1],
    "unsqueeze": lambda x: x.unsqueeze(2),
    "flatten": lambda x: x.flatten(2),
    "flatten-all": lambda x: x.flatten(1),
    "tokens": lambda x: x.flatten(2).transpose(1, 2),
    "split-width": lambda x: torch.unflatten(x, 3, (2, 4)),
    "pool-flatten": lambda x: F.adaptive_avg_pool2d(x, 1).flatten(1),
    "cat": lambda x: torch.cat([x, x * x], 1),
    "stack": lambda x: torch.stack([x, x * x]),
    "chunk": lambda x: x.chunk(2, 1)[1],
    "repeat": lambda x: x.repeat(1, 1, 2, 1),
    "expand": lambda x: x.mean(1, keepdim=True).expand(-1, 3, -1, -1),
    "pad": lambda x: F.pad(x, (1, 2, 0, 1)),
    "reflect": lambda x: F.pad(x, (1, 1, 1, 1), "reflect"),
    "replicate": lambda x: F.pad(x, (1, 1, 1, 1), "replicate"),
    "mean": lambda x: x.mean((2, 3)),
    "sum": lambda x: x.sum(1) / 4,
    "amax": lambda x: x.amax(1, keepdim=True),
    "argmax": lambda x: x.argmax(1, keepdim=True) / 4,
    "var": lambda x: x.var(2, keepdim=True) * 9,
    "cumsum": lambda x: x.cumsum(3) / 8,
    "topk": lambda x: x.topk(2, 1).values,
    "softmax": lambda x: (4 * x).softmax(1),
    "log-softmax": lambda x: x.log_softmax(3) / 4,
    "glu": lambda x: F.glu(x, 1),
    "tril": torch.tril,
    "matmul": lambda x: x @ x.transpose(2, 3) / 8,
    "max-pool": lambda x: F.max_pool2d(x, 2),
    "avg-pool": lambda x: F.avg_pool2d(x, 2),
    "adaptive-pool": lambda x: F.adaptive_avg_pool2d(x, (3, 2)),
    "nearest": lambda x: F.interpolate(x, scale_factor=2.0),
    "bilinear": lambda x: F.interpolate(x, scale_factor=2.0, mode="bilinear"),
    "pixel-shuffle": lambda x: F.pixel_shuffle(x, 2),
    "pixel-unshuffle": lambda x: F.pixel_unshuffle(x, 2),
    "double": lambda x: x.double().sin().float(),
    "branch": lambda x: branch(x, torch.sin),
    "branch-flip": lambda x: branch(x, lambda y: y.flip(3)),
}

INDEX = torch.tensor([3, 0, 2])

ZOO: dict[str, Entry] = {
    **{name: Entry(lambda step=step: step) for name, step in STEPS.items()},  # type: ignore[misc]
    "conv": Entry(lambda: nn.Conv2d(4, 5, 3, padding=1)),
    "conv-1x1": Entry(lambda: nn.Conv2d(4, 5, 1)),
    "depthwise": Entry(lambda: nn.Conv2d(4, 4, 3, groups=4)),
    "deconv": Entry(lambda: nn.ConvTranspose2d(4, 3, 2, stride=2)),
    "one-channel": Entry(lambda: nn.Conv2d(1, 4, 3), (1, 1, 7, 5)),
    "to-one-channel": Entry(lambda: nn.Conv2d(4, 1, 3)),
    "conv-softmax": Entry(lambda: nn.Sequential(nn.Conv2d(4, 5, 1), nn.Softmax(-1))),
    "batch-norm": Entry(batch_norm),
    "group-norm": Entry(lambda: nn.GroupNorm(2, 4)),
    "layer-norm": Entry(lambda: nn.LayerNorm(8)),
    "prelu": Entry(lambda: nn.PReLU(4)),
    "linear": Entry(lambda: nn.Linear(8, 3)),
    "classifier": Entry(lambda: nn.Sequential(nn.Conv2d(4, 2, 3), nn.Flatten(), nn.Linear(48, 3))),
    "bias": Entry(lambda: WithTensor(torch.add, torch.randn(4, 1, 1))),
    "mask": Entry(lambda: WithTensor(lambda x, m: x.masked_fill(m, 0), torch.rand(6, 8) > 0.5)),
    "index": Entry(lambda: WithTensor(lambda x, index: x[:, index], INDEX)),
    "index-select": Entry(lambda: WithTensor(lambda x, index: x.index_select(2, index), INDEX)),
    "gather": Entry(lambda: WithTensor(lambda x, i: x.gather(1, i), torch.randint(4, IMAGE))),
    "weight-view": Entry(
        lambda: WithTensor(lambda x, w: x.mean(2) + w.flatten(2), torch.randn(1, 4, 2, 4))
    ),
    "volume": Entry(lambda: lambda x: x * x.flip(2), (2, 3, 2, 4, 4)),
    "dynamic-flatten": Entry(lambda: STEPS["flatten"], dynamic_dims={2: 12}),
    "branch-flatten": Entry(
        lambda: lambda x: branch(x, torch.sin).flatten(2),
        mended=lambda x: (
            branch(x, torch.sin).clone(memory_format=torch.contiguous_format).flatten(2)
        ),
    ),
    "dynamic-conv": Entry(lambda: nn.Conv2d(4, 5, 3), dynamic_dims={0: 4}),
    "resnet18": Entry(lambda: timm_model("resnet18.a1_in1k"), (1, 3, 224, 224), False),
    "resnet50": Entry(lambda: timm_model("resnet50.a1_in1k"), (1, 3, 224, 224), False),
    "vit": Entry(lambda: Encoder("google/vit-base-patch16-224"), (1, 3, 224, 224), False),
    "minilm": Entry(
        lambda: Encoder("sentence-transformers/all-MiniLM-L6-v2"), (1, 16), False, True
    ),
}
