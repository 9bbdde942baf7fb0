"""Writes the benchmarks' models into .deps/models, unless they are there already.

Names:
  resnet18.a1_in1k   timm's pretrained ResNet-18, with imagenet_labels.txt; PRETRAINED lists the others from timm
  ARCH               a torchvision architecture with seeded random weights, by the TorchScript exporter, at opset 17
  ARCH.dynamo        the same by the dynamo exporter, at opset 18, the oldest that it writes natively
  deep_N             a transformer-shaped graph of about N nodes
"""

import argparse
import sys
import warnings
from pathlib import Path

import timm
import torch
import torchvision
from timm.data import ImageNetInfo
from torch import Tensor, nn

from deep_graph import deep_graph
from harness import ARCHITECTURES, MODELS

PRETRAINED = (
    "resnet18.a1_in1k",
    "resnet50.a1_in1k",
    "mobilenetv2_100.ra_in1k",
    "efficientnet_b0.ra_in1k",
    "vit_tiny_patch16_224.augreg_in21k_ft_in1k",
)
ALL_NAMES = (
    *PRETRAINED,
    *ARCHITECTURES,
    *(f"deep_{nodes}" for nodes in (1000, 3000, 10000, 100000)),
    *(f"{name}.dynamo" for name in ARCHITECTURES),
)
IMAGE_SHAPE = (3, 224, 224)


def randomize(network: nn.Module) -> None:
    """Replaces constant initial values, which would hide mistakes and let exporters merge weights."""
    for name, parameter in network.named_parameters():
        if name.endswith("layer_scale"):
            parameter.uniform_(0.1, 0.4)
        elif parameter.min() != parameter.max():
            continue
        elif parameter.max() == 1:
            parameter.uniform_(0.7, 1.3)
        else:
            parameter.normal_(0, 0.1)


def fit_statistics(layer: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
    # Removing only part of the mean keeps a deep random network from amplifying rounding errors.
    (x,) = inputs
    mean = 0.5 * x.mean((0, 2, 3))
    variance = (x - mean[:, None, None]).square().mean()
    layer.running_mean.copy_(mean + 0.1 * variance.sqrt() * torch.randn_like(mean))
    layer.running_var.copy_(variance * torch.empty_like(mean).uniform_(0.7, 1.4))


def fit_scale(layer: nn.Conv2d | nn.Linear, inputs: tuple[Tensor]) -> None:
    layer.weight.div_(layer.forward(*inputs).std())


def random_network(architecture: str) -> nn.Module:
    """A network whose activations stay near unit scale, so that its outputs depend on its input."""
    torch.manual_seed(0)
    network = torchvision.models.get_model(architecture, weights=None).eval()
    hooks = []
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            hooks.append(layer.register_forward_pre_hook(fit_statistics))
        elif isinstance(layer, nn.Conv2d | nn.Linear):
            hooks.append(layer.register_forward_pre_hook(fit_scale))
    with torch.no_grad():
        randomize(network)
        network(1.5 * torch.randn(1, *IMAGE_SHAPE))
    for hook in hooks:
        hook.remove()
    return network


def export(network: nn.Module, path: Path, *, dynamo: bool) -> None:
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.zeros(1, *IMAGE_SHAPE),),
            path,
            input_names=["input"],
            output_names=["logits"],
            opset_version=18 if dynamo else 17,
            dynamo=dynamo,
            external_data=False,
            verbose=False,
        )


def write_labels() -> None:
    info = ImageNetInfo()
    lines = (f"{info.index_to_description(index)}\n" for index in range(info.num_classes()))
    (MODELS / "imagenet_labels.txt").write_text("".join(lines), encoding="utf-8")


def write_model(name: str, path: Path) -> None:
    architecture, depth = name.removesuffix(".dynamo"), name.removeprefix("deep_")
    if name in PRETRAINED:
        export(timm.create_model(name, pretrained=True).eval(), path, dynamo=False)
        write_labels()
    elif architecture in ARCHITECTURES:
        export(random_network(architecture), path, dynamo=name != architecture)
    elif depth != name and depth.isdecimal():
        path.write_bytes(deep_graph(int(depth)).SerializeToString())
    else:
        sys.exit(f"There is no model '{name}'. Choose from: {', '.join(ALL_NAMES)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=ALL_NAMES, help="default: all")
    MODELS.mkdir(parents=True, exist_ok=True)
    for name in parser.parse_args().names:
        path = MODELS / f"{name}.onnx"
        if not path.exists():
            partial = path.with_suffix(".partial")
            write_model(name, partial)
            partial.replace(path)
        print(path, file=sys.stderr)


if __name__ == "__main__":
    main()
