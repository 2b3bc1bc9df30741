"""Starting a run's processes: one for each GPU, or on the CPU with gloo, which detectron2 0.6 does not offer."""

import argparse
import tempfile
from collections.abc import Callable

import torch
import torch.distributed as dist
from detectron2 import engine
from detectron2.utils import comm

Main = Callable[[argparse.Namespace], None]


def launch(main: Main, args: argparse.Namespace, device: str) -> None:
    """Call `main(args)` in each of `--num-gpus` processes. `args` are those of detectron2's argument parser."""
    if args.num_gpus * args.num_machines == 1 or (device != "cpu" and torch.cuda.is_available()):
        engine.launch(main, args.num_gpus, args.num_machines, args.machine_rank, args.dist_url, args=(args,))
        return
    with tempfile.TemporaryDirectory() as folder:
        url = f"file://{folder}/rendezvous" if args.num_machines == 1 else args.dist_url
        torch.multiprocessing.spawn(_on_cpu, (main, args, url), args.num_gpus)


def _on_cpu(local_rank: int, main: Main, args: argparse.Namespace, url: str) -> None:
    count = args.num_gpus
    torch.set_num_threads(max(1, torch.get_num_threads() // count))
    dist.init_process_group(
        "gloo", url, world_size=count * args.num_machines, rank=args.machine_rank * count + local_rank
    )
    comm._LOCAL_PROCESS_GROUP = dist.new_subgroups(count)[0]
    main(args)
    comm.synchronize()
    dist.destroy_process_group()
