#!/usr/bin/env python3
"""Exports a timm model to ONNX, with an input to try it on.

Needs: pip install timm onnx onnxscript
"""

import argparse
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a timm name such as resnet18.a1_in1k, or its hub name")
    parser.add_argument("folder", type=Path, help="gets model.onnx, its weights and input.npy")
    parser.add_argument("--image", type=Path, help="a picture for input.npy (default: noise)")
    parser.add_argument("--random-weights", action="store_true", help="download nothing")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    torch.manual_seed(0)
    name = arguments.model.removeprefix("timm/")
    model = timm.create_model(name, pretrained=not arguments.random_weights).eval()
    config = timm.data.resolve_model_data_config(model)
    if arguments.image:
        picture = Image.open(arguments.image).convert("RGB")
        sample = timm.data.create_transform(**config)(picture)
    else:
        sample = torch.randn(config["input_size"])

    arguments.folder.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        model,
        (torch.stack([sample, sample]),),  # an example with one sample would fix the batch at 1
        arguments.folder / "model.onnx",
        input_names=["input"],
        output_names=["output"],
        dynamic_shapes=({0: "batch"},),
        dynamo=True,
        verbose=False,
    )
    np.save(arguments.folder / "input.npy", sample.unsqueeze(0).numpy())


if __name__ == "__main__":
    main()
