"""The learning-rate schedule."""

from fvcore.common.param_scheduler import ParamScheduler


class Trapezoid(ParamScheduler):
    """Rises for the first share `warmup` of a run, and falls linearly to nearly nothing over the last share `decay`.

    The level middle lets a run be resumed with another `max_iter`.
    """

    def __init__(self, warmup: float, decay: float) -> None:
        self.warmup, self.decay = warmup, decay

    def __call__(self, where: float) -> float:
        return min(0.02 + where / self.warmup, 1, 0.01 + (1 - where) / self.decay)
