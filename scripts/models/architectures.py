"""Real architectures, each with its example inputs. Those with no weights to download are given
random ones that let every layer show in the output."""

import itertools
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from zoo import Encoder, timm_model

Example = tuple[nn.Module, tuple[Tensor, ...]]


def image(side: int = 224) -> Tensor:
    """Smooth, with some grain, as a photograph is."""
    coarse = F.interpolate(torch.randn(1, 3, 7, 7), side, mode="bicubic")
    return coarse + 0.3 * torch.randn(1, 3, side, side)


def untrained(name: str, side: int = 224) -> Example:
    import timm

    model = timm.create_model(name)
    for parameter_name, parameter in model.named_parameters():
        if parameter_name.endswith("gamma"):  # A layer scale starts near 0, and hides its block.
            parameter.data.fill_(0.3)
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        model.train()(torch.cat([image(side) for _ in range(8)]))
    return model, (image(side),)


def block(inputs: int, outputs: int) -> nn.Module:
    layers = nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(outputs, outputs, 3, padding=1),
        nn.ReLU(),
    )
    for weight in layers.parameters():
        if weight.dim() > 1:
            nn.init.kaiming_normal_(weight)
    return layers


class UNet(nn.Module):
    """Its head gives each pixel's probabilities along the last dim."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([block(3, 16), block(16, 32)])
        self.middle = block(32, 64)
        self.up = nn.ModuleList([block(96, 32), block(48, 16)])
        self.head = nn.Conv2d(16, 5, 1)

    def forward(self, x: Tensor) -> Any:
        skips = []
        for down in self.down:
            skips.append(down(x))
            x = F.max_pool2d(skips[-1], 2)
        x = self.middle(x)
        for up in self.up:
            x = up(torch.cat([F.interpolate(x, scale_factor=2.0, mode="bilinear"), skips.pop()], 1))
        return self.head(x).permute(0, 2, 3, 1).softmax(-1)


class WhisperEncoder(nn.Module):
    def __init__(self) -> None:
        import transformers

        super().__init__()
        whisper = transformers.AutoModel.from_pretrained("openai/whisper-tiny")
        self.encoder = whisper.encoder

    def forward(self, features: Tensor) -> Any:
        return self.encoder(features).last_hidden_state


class CachedDecoder(nn.Module):
    """DistilGPT2, which takes one token at a time and keeps its keys and values in buffers."""

    def __init__(self, length: int = 32) -> None:
        import transformers

        super().__init__()
        self.gpt: Any = transformers.AutoModel.from_pretrained("distilbert/distilgpt2")
        for h in self.gpt.h:  # The quantizer knows `Linear`, and not GPT-2's own form of it.
            for owner, name in itertools.product((h.attn, h.mlp), ("c_attn", "c_fc", "c_proj")):
                if old := getattr(owner, name, None):
                    setattr(owner, name, new := nn.Linear(*old.weight.shape))
                    new.weight.data, new.bias = old.weight.T.contiguous(), old.bias
        self.gpt.requires_grad_(False)
        self.register_buffer("positions", torch.arange(length))
        for layer in range(len(self.gpt.h)):
            self.register_buffer(f"keys{layer}", torch.zeros(1, 12, length, 64))
            self.register_buffer(f"values{layer}", torch.zeros(1, 12, length, 64))

    def forward(self, token: Tensor, position: Tensor) -> Any:
        x = self.gpt.wte(token) + self.gpt.wpe(position)
        mask = self.get_buffer("positions")[None] <= position[:, None]
        for layer, h in enumerate(self.gpt.h):
            query, key, value = h.attn.c_attn(h.ln_1(x)).view(1, 3, 12, 1, 64).unbind(1)
            keys = self.get_buffer(f"keys{layer}").index_copy_(2, position, key)
            values = self.get_buffer(f"values{layer}").index_copy_(2, position, value)
            mixed = F.scaled_dot_product_attention(query, keys, values, mask)
            x = x + h.attn.c_proj(mixed.reshape(1, 1, 768))
            x = x + h.mlp(h.ln_2(x))
        return self.gpt.ln_f(x) @ self.gpt.wte.weight.T


def tokens() -> Tensor:
    return torch.randint(1000, 20000, (1, 16))


TRANSFORMERS = {"deit", "whisper-transposed", "minilm-l6", "distilgpt2-cached"}
# With all of these models in int8, rounding alone moves their outputs by a fifth or more.
STABLE_PARTS: dict[str | int, list[str]] = {
    "efficientnet-b0": ["blocks.4", "blocks.5", "blocks.6", "conv_head", "classifier"],
    "minilm-l6": [f"model.encoder.layer.{layer}.attention" for layer in range(6)],
}
ARCHITECTURES: dict[str, Callable[[], Example]] = {
    "efficientformerv2-s0": lambda: untrained("efficientformerv2_s0"),
    "resnet-50": lambda: (timm_model("resnet50.a1_in1k"), (image(),)),
    "resnet-18": lambda: (timm_model("resnet18.a1_in1k"), (image(),)),
    "mobilenetv3": lambda: (timm_model("mobilenetv3_large_100.ra_in1k"), (image(),)),
    "efficientnet-b0": lambda: (timm_model("efficientnet_b0.ra_in1k"), (image(),)),
    "convnext": lambda: untrained("convnext_atto"),
    "regnet": lambda: untrained("regnetx_002"),
    "deit": lambda: untrained("deit_tiny_patch16_224"),
    "u-net": lambda: (UNet(), (image(64),)),
    "whisper-transposed": lambda: (WhisperEncoder(), (torch.randn(1, 3000, 80).transpose(1, 2),)),
    "minilm-l6": lambda: (Encoder("sentence-transformers/all-MiniLM-L6-v2"), (tokens(),)),
    "distilgpt2-cached": lambda: (CachedDecoder(), (torch.tensor([[464]]), torch.tensor([0]))),
}
