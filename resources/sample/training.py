"""How both samples are trained and written."""

import io
import math
import warnings
from collections.abc import Callable
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn


def fit(
    network: nn.Module,
    loss: Callable[[int, Tensor], Tensor],
    *,
    samples: int,
    batch_size: int,
    epochs: int,
    peak_rate: float,
) -> nn.Module:
    """`loss` takes the epoch and the indices of a batch's samples."""
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    steps = epochs * math.ceil(samples / batch_size)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=peak_rate, total_steps=steps)
    for epoch in range(epochs):
        for batch in torch.randperm(samples).split(batch_size):
            optimizer.zero_grad()
            loss(epoch, batch).backward()
            optimizer.step()
            schedule.step()
    return network.eval()


def write_onnx(network: nn.Module, path: Path, *, size: int, outputs: list[str], doc: str, fold: bool) -> None:
    """The graph is named after the file."""
    exported = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.zeros(1, 3, size, size),),
            exported,
            input_names=["input"],
            output_names=outputs,
            opset_version=17,
            dynamo=False,
            do_constant_folding=fold,
        )
    model = onnx.load_from_string(exported.getvalue())
    model.graph.name = path.stem
    model.doc_string = doc
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)
