"""Writes a checkpoint as the ONNX file that the package ships."""

import io
import json
from pathlib import Path

import onnx
import torch
import typer
from torch import Tensor, nn

from training.dal.network import AffinityNetwork
from training.leaf.large import Ensemble, LargeNetwork
from training.leaf.network import Network
from training.leaf.trunk import PREFIX

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


class _Deployed(nn.Module):
    """A network with probabilities in place of its logits."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, planes: Tensor) -> tuple[Tensor, ...]:
        logits, *others = self.network(planes)
        return logits.sigmoid(), *others


def _loaded(network: nn.Module, checkpoint: Path) -> nn.Module:
    network.load_state_dict(torch.load(checkpoint)["network"])
    return network


def _traced(network: nn.Module, *names: str) -> onnx.ModelProto:
    """The graph, whose input and outputs have those names."""
    # Buffers keep their names in the graph only if they are persistent.
    for module in network.modules():
        for name, buffer in list(module.named_buffers(recurse=False)):
            module.register_buffer(name, buffer)
    file = io.BytesIO()
    torch.onnx.export(
        _Deployed(network).eval(),
        (torch.zeros(1, 3, 48, 64),),
        file,  # type: ignore[arg-type, unused-ignore]
        input_names=names[:1],
        output_names=names[1:],
        dynamic_axes={name: {2: "height", 3: "width"} for name in names},
        opset_version=20,
        do_constant_folding=False,  # It would store copies of SAM's tensors. ONNX Runtime folds on loading.
        dynamo=False,
    )
    return onnx.load_from_string(file.getvalue())


def _refer_to_trunk(model: onnx.ModelProto, trunk: Path) -> None:
    """Replace SAM's tensors by their places in its safetensors file, which holds them as ONNX would."""
    with trunk.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_start = file.tell()
    for tensor in model.graph.initializer:
        if entry := header.get(PREFIX + tensor.name.removeprefix("network.members.0.trunk.")):
            start, stop = entry["data_offsets"]
            onnx.external_data_helper.set_external_data(tensor, trunk.name, data_start + start, stop - start)
            tensor.ClearField("raw_data")


@app.command()
def leaf(checkpoint: Path, output: Path) -> None:
    """Export LEAF's network."""
    output.write_bytes(
        _traced(_loaded(Network(), checkpoint), "lab", "edges", "embedding").SerializeToString()
    )


@app.command()
def leaf_large(checkpoints: list[Path], trunk: Path, output: Path) -> None:
    """Export LEAF-large's heads, without the tensors of TRUNK, SAM 2.1's model.safetensors."""
    members = [LargeNetwork(trunk) for _ in checkpoints]
    for member, checkpoint in zip(members, checkpoints, strict=True):
        _loaded(member, checkpoint)
    model = _traced(Ensemble(members), "rgb", "edges", "embedding")
    _refer_to_trunk(model, trunk)
    output.write_bytes(model.SerializeToString())


@app.command()
def dal(checkpoint: Path, output: Path) -> None:
    """Export DAL's network."""
    output.write_bytes(
        _traced(_loaded(AffinityNetwork(), checkpoint), "rgb", "affinities").SerializeToString()
    )


if __name__ == "__main__":
    app()
