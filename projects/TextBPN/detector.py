"""The default detector with TextBPN++'s priors and boundary transformer, and the variants it is compared with."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hts.data.batches import SceneBatch
from hts.data.convert.outlines import in_reading_order
from hts.geometry import bezier, polygons
from hts.modeling.udp.detector import Detector
from hts.modeling.udp.losses import losses_from_maps
from hts.modeling.udp.matching import jitter
from hts.modeling.udp.queries import Frame, Queries, QueryDecoder, RefinedLines, decouple
from hts.spotting.detection.proposals import rightwards
from projects.TextBPN.boundary import BoundaryTransformer, energy_loss, point_loss, sample
from projects.TextBPN.priors import (
    POINTS,
    STRIDE,
    even_boundary,
    prior_head,
    prior_labels,
    prior_losses,
    propose_boundaries,
)

OUTLINES = "proposals", "lsdm", "refined", "textbpn"
BOUNDARY_WEIGHT = 0.05


class OneHead(QueryDecoder):
    """LSDM's ablation: the shape head alone moves the control points, in the query's frame."""

    def forward(self, sampled: Tensor, proposals: Tensor) -> Queries:
        queries, frame = super().forward(sampled, proposals), Frame(proposals)
        curves = frame.from_image(proposals) + 0.25 * self.shape_head(queries.embeddings).reshape(-1, 2, 4, 2)
        return Queries(frame.to_image(curves), queries.logits, queries.embeddings, *decouple(curves))


class OneHeadDetector(Detector):
    def __init__(self, **sizes: Any) -> None:
        super().__init__(**sizes)
        settings: dict[str, Any] = self.settings
        settings["kind"] = "one head"
        fine, _, coarse = settings["channels"]
        self.queries = OneHead(fine, coarse, settings["query_width"], settings["query_layers"])
        self.queries.location_head.requires_grad_(False)


def along_sides(curves: np.ndarray) -> np.ndarray:
    """Boundaries (N, POINTS, 2) with half of their points on each of the curves (N, 2, 4, 2)."""
    return bezier.outline(bezier.sample(curves, POINTS // 2))


class BoundaryDetector(Detector):
    """One training serves every `outline`: the dense head's "proposals" as they are; "lsdm"; LSDM's curves "refined"
    by the boundary transformer; or "textbpn", the transformer on its own proposals. The queries score them all.
    """

    def __init__(
        self, outline: str = "refined", boundary_width: int = 48, boundary_blocks: int = 1, **sizes: Any
    ) -> None:
        super().__init__(**sizes)
        if outline not in OUTLINES:
            raise ValueError(f"outline is one of {OUTLINES}, not {outline!r}")
        settings: dict[str, Any] = self.settings
        settings |= {"kind": "textbpn", "boundary": [boundary_width, boundary_blocks]}
        self.outline, self.priors = outline, prior_head(settings["channels"][0])
        self.boundary = BoundaryTransformer(settings["channels"][0], boundary_width, boundary_blocks)

    def networks(self) -> dict[str, nn.Module]:
        return super().networks() | {"queries": _Refiner(self)}


class _Refiner(RefinedLines):
    def __init__(self, detector: BoundaryDetector) -> None:
        super().__init__(detector.queries)
        self.outline, self.priors, self.boundary = detector.outline, detector.priors, detector.boundary

    def _refine(self, fine: Tensor, priors: Tensor, boundaries: np.ndarray) -> np.ndarray:
        return self.boundary(fine, priors, fine.new_tensor(boundaries), [len(boundaries)])[-1].cpu().numpy()

    def forward(self, fine: Tensor, coarse: Tensor, proposals: Tensor) -> tuple[Tensor, ...]:
        if self.outline == "textbpn":
            found = self._refine(fine, priors := self.priors(fine), propose_boundaries(priors[0]))
            outlines = (in_reading_order(b.astype(float), "line", ordered=False) for b in found if polygons.has_area(b))
            fitted = [bezier.fit(polygons.polygon_sides(outline)) for outline in outlines]
            proposals = fine.new_tensor(rightwards(np.reshape(fitted, (-1, 2, 4, 2))))
        if not len(proposals):
            return proposals, fine.new_zeros(0, 3), fine.new_zeros(0, 0)
        curves, logits, embeddings = super().forward(fine, coarse, proposals)
        if self.outline == "refined":
            top, bottom = np.split(self._refine(fine, self.priors(fine), along_sides(curves.cpu().numpy())), 2, 1)
            curves = fine.new_tensor(bezier.fit(np.stack([top, bottom[:, ::-1]], 1)))
        return curves if self.outline in ("lsdm", "refined") else proposals, logits, embeddings


def boundary_losses(detector: BoundaryDetector, batch: SceneBatch) -> dict[str, Tensor]:
    """The default losses and TextBPN++'s. Boundaries start inside their line or, as often, as jittered curves."""
    dense = detector.dense(batch.images)
    fine, rng = dense[2], np.random.default_rng(int(torch.randint(1 << 31, ())))
    priors, labels = detector.priors(fine).float(), list(map(prior_labels, batch.lines))
    starts, targets = [], []
    for true, (_, lines, inner) in zip(batch.lines, labels, strict=True):
        curves, inside = true.curves[lines], (rng.random(len(lines)) < 0.5)[:, None, None]
        shaken = inner + 0.06 * bezier.size(curves)[1][:, None, None] * rng.uniform(-1, 1, inner.shape)
        evenly = np.reshape([even_boundary(outline) for outline in along_sides(curves)], inner.shape)
        starts.append(np.where(inside, shaken, along_sides(jitter(curves, rng))))
        targets.append(np.where(inside, evenly, along_sides(curves)))
    maps, start, target = map(
        priors.new_tensor, (np.stack([x.maps for x in labels]), np.vstack(starts), np.vstack(targets))
    )
    counts = list(map(len, starts))
    with torch.autocast(fine.device.type, enabled=False):
        found = detector.boundary(fine, priors, start, counts)
        energies = torch.stack([sample(maps[:, 1:2], at, counts, STRIDE).sum((1, 2)) for at in (start, *found)])
    own = {
        "loss_point": BOUNDARY_WEIGHT * torch.stack([point_loss(at, target) for at in found]).mean(),
        "loss_energy": BOUNDARY_WEIGHT * energy_loss(energies),
    }
    return losses_from_maps(detector, dense, batch) | prior_losses(priors, maps) | own
