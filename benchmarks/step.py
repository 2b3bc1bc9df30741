"""What would keep a GPU waiting in a training step: python -m benchmarks.step [CONFIG] [a.b=c ...]

The step runs on the CPU, and the calls that would wait for a device are counted as they are made.
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from types import FrameType
from typing import Any
from unittest.mock import patch

import torch
from detectron2.config import LazyConfig, instantiate
from detectron2.utils.events import EventStorage
from torch import Tensor
from torch.overrides import TorchFunctionMode

from hts.training.build import build_model
from hts.training.overrides import apply_overrides
from hts.training.trainer import Trainer

HOST_WORK = "udp.losses.match", "udp.losses.pair_geometry", "udp.losses.jitter", "l2c2w.losses.anchors"
WAITING_CALLS = {
    "cpu",
    "item",
    "tolist",
    "numpy",
    "__bool__",
    "__int__",
    "__float__",
    "nonzero",
    "unique",
    "new_tensor",
}


class Waits(TorchFunctionMode):
    """Counts all calls, and by their place in HTS those that wait. One `fetch` is one wait."""

    def __init__(self) -> None:
        super().__init__()
        self.calls, self.places, self._fetching = 0, Counter[str](), list[FrameType]()
        self._seed = None  # The last number that was drawn on the host, whatever the device.

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, frame = getattr(func, "__name__", ""), sys._getframe(1)
        self.calls += name != "__get__"
        indices = args[1] if name == "__getitem__" and isinstance(args[1], tuple) else args[1:2]
        is_masked = name == "__getitem__" and any(isinstance(x, Tensor) and x.dtype == torch.bool for x in indices)
        if (name in WAITING_CALLS or is_masked) and args[0] is not self._seed:
            while frame.f_back and (
                frame.f_code.co_name == "<listcomp>" or frame.f_globals["__name__"] == "torch._tensor"
            ):
                frame = frame.f_back
            if frame.f_globals["__name__"].startswith("hts.") and frame not in self._fetching:
                self._fetching += [frame] * (frame.f_code.co_name == "fetch")
                self.places[f"{frame.f_globals['__name__']}.{frame.f_code.co_name}"] += 1
        result = func(*args, **kwargs or {})
        self._seed = result if name == "randint" and not kwargs else self._seed
        return result


def timed(function: Callable[..., Any], name: str, totals: dict[str, float]) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        start, result = time.thread_time(), function(*arguments)
        totals[name] += time.thread_time() - start
        return result

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", nargs="?", default="configs/default/gpu.py")
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--steps", type=int, default=4)
    args = parser.parse_args()
    cfg = apply_overrides(LazyConfig.load(args.config), ["dataloader.train.num_workers=0", *args.overrides])
    torch.manual_seed(0)
    cfg.optimizer.model = model = build_model(cfg)
    loader: Iterator[Any] = iter(instantiate(cfg.dataloader.train))
    batches = [next(loader) for _ in range(args.steps)]
    trainer = Trainer(model, batches, instantiate(cfg.optimizer), cfg.train.precision, cfg.train.clip)
    totals = dict.fromkeys(HOST_WORK, 0.0)
    with ExitStack() as stack, EventStorage(), Waits() as waits:
        for name in HOST_WORK:
            module, _, function = f"hts.modeling.{name}".rpartition(".")
            stack.enter_context(patch(f"{module}.{function}", timed(vars(sys.modules[module])[function], name, totals)))
        for _ in batches:
            trainer.run_step()
    with Waits() as optimizer:
        trainer.optimizer.step()
    print("Milliseconds a step on the host:", {name: round(1000 * t / args.steps, 1) for name, t in totals.items()})
    print("Waits a step:", {place: count / args.steps for place, count in waits.places.items()})
    print("Calls to PyTorch by the optimizer:", optimizer.calls)


if __name__ == "__main__":
    main()
