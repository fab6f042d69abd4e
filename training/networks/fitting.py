"""The training loop: Muon for hidden convolutions and Adam for the rest, at rates that fall to zero."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from training.networks.muon import Muon

_MUON_RATE, _ADAM_RATE = 0.01, 0.004
_WARM_UP_STEPS = 50
_CHECKPOINT_STEPS = 250


def start(seed: int) -> None:
    """Seed PyTorch, and keep it to one thread."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)


def channels_last(planes: Tensor) -> Tensor:
    """Planes in the layout in which convolutions are fastest."""
    return planes.contiguous(memory_format=torch.channels_last)


def _optimisers(network: nn.Module, weight_decay: float) -> tuple[Muon, torch.optim.Adam]:
    hidden: list[Tensor] = []
    others: list[Tensor] = []
    for name, weight in network.named_parameters():
        is_hidden = weight.ndim == 4 and not name.startswith("output")
        (hidden if is_hidden else others).append(weight)
    return Muon(hidden, _MUON_RATE, weight_decay), torch.optim.Adam(others, _ADAM_RATE, fused=True)


def _pace(step: int, cycle_ends: Sequence[int]) -> float:
    """The share of the full rates. It falls to zero at each cycle's end, along a line from half of it."""
    end = next(end for end in cycle_ends if step <= end)
    return min(step / _WARM_UP_STEPS, 1, (end + 1 - step) / (end / 2))


def fit(
    network: nn.Module,
    batch_losses: Callable[[int], Tensor],
    checkpoint: Path,
    cycle_ends: Sequence[int],
    weight_decay: float,
) -> None:
    """Minimise the sum of each step's losses. The state is kept in `checkpoint`, and resumed from it."""
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]
    muon, adam = _optimisers(network, weight_decay)
    parts = {"network": network, "muon": muon, "adam": adam}
    done = 0
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        done = saved["step"]
        torch.set_rng_state(saved["random"])
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    recent = []
    for step in range(done + 1, cycle_ends[-1] + 1):
        losses = batch_losses(step)
        losses.sum().backward()
        for optimiser in (muon, adam):
            optimiser.param_groups[0]["lr"] = _pace(step, cycle_ends) * optimiser.defaults["lr"]
            optimiser.step()
            optimiser.zero_grad()
        recent.append(losses.detach())
        if step % _CHECKPOINT_STEPS == 0 or step in cycle_ends:
            print(f"step {step}:", *(f"{loss:.4f}" for loss in torch.stack(recent).mean(0)), flush=True)
            recent.clear()
            state = {name: part.state_dict() for name, part in parts.items()}
            partial = checkpoint.with_suffix(".partial")
            torch.save(state | {"step": step, "random": torch.get_rng_state()}, partial)
            partial.replace(checkpoint)
