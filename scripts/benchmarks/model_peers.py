"""model_peers.py compare|export|gap PTE PT2: what a user would run in place of `check --source`."""

import sys
import tempfile
from typing import Any

import torch
from executorch.runtime import Runtime

work, pte, pt2 = sys.argv[1:]
exported = torch.export.load(pt2)
inputs = exported.example_inputs[0]


def lower(**options: bool) -> Any:
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import to_edge_transform_and_lower

    partitioners = [XnnpackPartitioner()]
    return to_edge_transform_and_lower(
        exported, partitioner=partitioners, **options
    ).to_executorch()


def print_gaps(folder: str) -> None:
    from executorch.devtools import Inspector

    lowered = lower(generate_etrecord=True)
    record = lowered.get_etrecord()
    record.update_representative_inputs(inputs)
    record.save(f"{folder}/record")
    program = Runtime.get().load_program(
        lowered.buffer, enable_etdump=True, debug_buffer_size=1 << 28
    )
    program.load_method("forward").execute(inputs)
    program.write_etdump_result_to_file(f"{folder}/dump", f"{folder}/values")
    inspector = Inspector(
        f"{folder}/dump", etrecord=f"{folder}/record", debug_buffer_path=f"{folder}/values"
    )
    for _, gap in inspector.calculate_numeric_gap("MSE").iterrows():
        print(
            gap["gap"], len(gap["aot_ops"]), "operators:", gap["aot_ops"][:1], gap["aot_ops"][-1:]
        )


if work == "compare":
    (actual,) = Runtime.get().load_program(pte).load_method("forward").execute(inputs)
    with torch.no_grad():
        torch.testing.assert_close(actual, exported.module()(*inputs), rtol=1e-3, atol=1e-3)
elif work == "export":
    lower()
else:
    with tempfile.TemporaryDirectory() as name:
        print_gaps(name)
