"""Writes the .pte files beside this script. Needs torch and executorch."""

from pathlib import Path

import torch
from executorch.exir import EdgeCompileConfig, to_edge
from torch.export import Dim, export


class Double(torch.nn.Module):
    def forward(self, x):
        return x + x


class Add(torch.nn.Module):
    def forward(self, x, y):
        return x + y


class Outer(torch.nn.Module):
    def forward(self, x):
        return (x[:, None] * x).sin().sum()


def save(name, methods):
    edge = to_edge(methods, compile_config=EdgeCompileConfig(_skip_dim_order=False))
    Path(__file__).with_name(name).write_bytes(edge.to_executorch().buffer)


torch.manual_seed(0)
image = torch.zeros(1, 3, 2, 2)
save("row-major.pte", export(Double(), (image,)))
save("channels-last.pte", export(Double(), (image.to(memory_format=torch.channels_last),)))
# Its weights lie in a segment after the program.
save("linear.pte", export(torch.nn.Linear(4, 2), (torch.zeros(1, 4),)))
# A small file whose memory plan takes 512 MiB.
save("large-plan.pte", export(Outer(), (torch.zeros(8192),)))
tokens = torch.zeros(2, 5, dtype=torch.int64)
save(
    "two-methods.pte",
    {
        "encode": export(Double(), (tokens,), dynamic_shapes=({1: Dim("length", max=8)},)),
        "add": export(Add(), (torch.zeros(2, 1, 3, 3), torch.zeros(3))),
    },
)
