"""onnxruntime's time for a layer, on one thread and in its own blocked layout.

Its profiler times each node, so the reorders that it puts around a lone layer are left out, as
they would be inside a network.
"""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from statistics import median

import numpy
import onnx
import onnxruntime

from .runner import Row

VERSION: str = onnxruntime.__version__
WARM_UP_RUNS, TIMED_RUNS = 2, 5


def total_ns(rows: Iterable[Row]) -> float:
    return float(sum(row["repeat"] * _time_ns(row) for row in rows))


def _model(row: Row) -> tuple[bytes, list[int]]:
    """A graph of one node, and the dimensions of its input."""
    if "kernel_h" in row:
        inputs = [row["batch"], row["channels"], row["height"], row["width"]]
        dims = [row["filters"], row["channels"] // row["groups"], row["kernel_h"], row["kernel_w"]]
        node = onnx.helper.make_node(
            "Conv",
            ["x", "w"],
            ["y"],
            group=row["groups"],
            strides=[row["stride_h"], row["stride_w"]],
            dilations=[row["dilation_h"], row["dilation_w"]],
            pads=[row[f"pad_{side}"] for side in ("top", "left", "bottom", "right")],
        )
    else:
        inputs, dims = [row["m"], row["k"]], [row["k"], row["n"]]
        node = onnx.helper.make_node("MatMul", ["x", "w"], ["y"])
    graph = onnx.helper.make_graph(
        [node],
        row["layer"],
        [onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, inputs)],
        [onnx.helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [onnx.numpy_helper.from_array(numpy.ones(dims, numpy.float32), "w")],
    )
    opset = onnx.helper.make_opsetid("", 17)
    model = onnx.helper.make_model(graph, opset_imports=[opset], ir_version=8)
    return model.SerializeToString(), inputs


def _time_ns(row: Row) -> float:
    model, dims = _model(row)
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_profiling = True
        options.profile_file_prefix = f"{folder}/profile"
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        inputs = {"x": numpy.ones(dims, numpy.float32)}
        for _ in range(WARM_UP_RUNS + TIMED_RUNS):
            session.run(None, inputs)
        events = json.loads(Path(session.end_profiling()).read_text())
    microseconds = [
        event["dur"]
        for event in events
        if event["name"].endswith("_kernel_time") and event["args"]["op_name"] in ("Conv", "MatMul")
    ]
    if len(microseconds) != WARM_UP_RUNS + TIMED_RUNS:
        raise RuntimeError(f"onnxruntime did not run {row['layer']} as one node")
    return 1e3 * float(median(microseconds[WARM_UP_RUNS:]))
