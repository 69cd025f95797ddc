"""What an exception of PyTorch's says, and whether the user's setup is to blame."""

import torch

COMPILES_NOTHING = "torch.compile is turned off, as by TORCHDYNAMO_DISABLE"


def innermost(error: BaseException) -> BaseException:
    """The exporter and the compiler wrap an error in others, whose text is a dump of the graph."""
    while inner := error.__cause__ or getattr(error, "inner_exception", None):
        error = inner
    return error


def line_of(error: BaseException) -> str:
    first_line = str(innermost(error)).strip().partition("\n")[0]
    return f"{type(innermost(error)).__name__}: {first_line[:300]}"


def lacks_compiler(error: BaseException) -> bool:
    return type(innermost(error)).__name__ == "InvalidCxxCompiler"


def has_compiled() -> bool:
    """TORCHDYNAMO_DISABLE and the like make `torch.compile` run a function as it is."""
    return bool(torch._dynamo.utils.counters["stats"]["unique_graphs"])
