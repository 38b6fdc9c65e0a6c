"""Where the networks run, and in which precision."""

import logging
import os
from functools import cache

import torch

from ml_backend.errors import UserError

VARIABLE = "WOUND_ROUNDS_DEVICE"


@cache
def best_device() -> torch.device:
    """The one that the user names, or else an NVIDIA GPU that works, or else the CPU.

    Apple's MPS is not chosen unasked: it can abort a process that uses it from several threads.
    """
    if named := os.environ.get(VARIABLE, "").strip().lower():
        if fault := _fault_of(named):
            raise UserError(f"{VARIABLE}={named} cannot be used: {fault} Set it to cpu or cuda.")
        return torch.device(named)
    if torch.cuda.is_available():
        if not (fault := _fault_of("cuda")):
            return torch.device("cuda")
        logging.warning("The GPU cannot be used, so the CPU is: %s", fault)
    return torch.device("cpu")


def _fault_of(device: str) -> str | None:
    """Try it. A GPU may be too old for this build of PyTorch, and still be listed."""
    try:
        torch.ones(2, device=device).sum().item()
    except Exception as error:  # The kind depends on the device and the build.
        return str(error).strip().splitlines()[0].rstrip(".")[:200] + "."
    return None


@cache
def fast_dtype() -> torch.dtype:
    """bfloat16 where the hardware has it (emulated, it is slower than float32)."""
    if best_device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        wide = best_device().type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
        native = wide and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if native else torch.float32


def mixed_precision() -> torch.autocast:
    return torch.autocast(
        best_device().type, torch.bfloat16, enabled=fast_dtype() == torch.bfloat16
    )
