"""A data set's sketches, normalized and packed in a temporary file."""

import hashlib
import logging
import tempfile
from array import array
from collections.abc import Callable, Iterable

import numpy as np
from tqdm import tqdm

from tfbezier.categories import get_category, normalize_category
from tfbezier.data import splits
from tfbezier.data.validation import validate_sketches
from tfbezier.errors import Error
from tfbezier.files import get_cache_directory
from tfbezier.geometry.bezier import normalize_sketch
from tfbezier.parallel import map_parallel
from tfbezier.sketch import AnySketch, Array, Sketch, iterate_batches, pack_sketches

UNLABELED = "sketch"
"""The label of sketches that have none."""

_logger = logging.getLogger(__name__)


class Corpus:
    """Sketches on the canvas. Their points are memory-mapped, so they need not fit in memory.

    Args:
        sketches: Drawings in any units.
        convert: Returns the packed "points", "roles" and "lengths" to store for a batch of
            normalized sketches, on several threads. Any other entry [B] is kept in `columns`.

    Attributes:
        labels: The distinct labels, in the order of their first appearance.
        columns: Arrays with one value for each sketch: "label" (an index into `labels`), "split"
            (an index into `SPLITS`), "fingerprint", "lengths", and those of `convert`.
        format1_digest: The hash by which a format 1 checkpoint identifies its data.
    """

    def __init__(
        self,
        sketches: Iterable[AnySketch],
        convert: Callable[[list[Sketch]], dict[str, Array]] = pack_sketches,
    ) -> None:
        label_indices: dict[str, int] = {}
        keys, digest = array("q"), hashlib.sha256()

        def register_sketch(sketch: AnySketch) -> Sketch:
            sketch = normalize_sketch(sketch)
            label, split = get_category(sketch), splits.get_split(sketch)
            index = label_indices.setdefault(label or UNLABELED, len(label_indices))
            keys.extend([index, splits.SPLITS.index(split), splits.compute_fingerprint(sketch)])
            if sketch.strokes and split != splits.TEST:
                key = repr((normalize_category(label), sketch.fields.get("split"))).encode()
                digest.update(b"".join([key, *(stroke.tobytes() for stroke in sketch.strokes)]))
            return sketch

        is_hidden = None if _logger.isEnabledFor(logging.INFO) else True
        sketches = validate_sketches(sketches)
        sketches = tqdm(sketches, "reading", unit=" sketches", disable=is_hidden, leave=False)
        chunks = []
        with tempfile.TemporaryFile(dir=get_cache_directory("training")) as file:
            for chunk in map_parallel(convert, iterate_batches(map(register_sketch, sketches))):
                rows = np.dstack([chunk.pop("points"), chunk.pop("roles")]).astype(np.float32)
                file.write(rows[np.arange(rows.shape[1]) < chunk["lengths"][:, None]].tobytes())
                chunks.append(chunk)
            if not chunks:
                raise Error("there are no sketches")
            file.write(bytes(12))  # An empty file cannot be mapped.
            file.flush()
            self._rows = np.asarray(np.memmap(file, np.float32, "r")).reshape(-1, 3)
        self.labels, self.format1_digest = list(label_indices), digest.hexdigest()
        self.columns = {name: np.concatenate([c[name] for c in chunks]) for name in chunks[0]}
        self.columns.update(zip(("label", "split", "fingerprint"), np.reshape(keys, (-1, 3)).T))
        self._offsets = np.append(0, np.cumsum(self.columns["lengths"], dtype=np.int64))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def get_points(self, index: int) -> tuple[Array, Array]:
        """Return the points [n, 2] and roles [n] of one sketch."""
        rows = self._rows[self._offsets[index] : self._offsets[index + 1]]
        return rows[:, :2], rows[:, 2].astype(np.int32)

    def select_indices(self, max_length: int | None = None, omit_valid: bool = False) -> Array:
        """Return the indices of the usable sketches, and log the number of the others.

        Blank sketches, the test split and those whose "token_count" exceeds `max_length` are
        unusable, and with `omit_valid` so is the validation split.
        """
        split = self.columns["split"]
        omissions = {
            "in the test split": split == splits.SPLITS.index(splits.TEST),
            "in the validation split": omit_valid & (split == splits.SPLITS.index(splits.VALID)),
            "blank": self.columns["lengths"] == 0,
        }
        if max_length:
            is_too_long = self.columns["token_count"] > max_length
            omissions[f"of more than max_length={max_length} tokens"] = is_too_long
        is_usable, reasons = np.ones(len(self), bool), []
        for reason, is_omitted in omissions.items():
            if count := np.count_nonzero(is_usable & is_omitted):
                reasons.append(f"{count:,} {reason}")
            is_usable &= ~is_omitted
        if not is_usable.any():
            raise Error(f"no sketches to train on: {', '.join(reasons)}")
        if reasons:
            _logger.warning("Omitted sketches: %s.", ", ".join(reasons))
        return np.flatnonzero(is_usable)

    def split_indices(self, max_length: int | None = None) -> tuple[Array, Array]:
        """Return the usable sketches' training and validation indices, by `split_dataset`."""
        indices = self.select_indices(max_length)
        columns = (self.columns[name][indices] for name in ("split", "label", "fingerprint"))
        training, validation = (indices[part] for part in splits.split_dataset(*columns))
        if not len(training):
            raise Error("no sketches to train on: all are in the validation or test split")
        validation = validation[: splits.MAX_VALIDATION_COUNT]
        message = f"Training on {len(training):,} sketches, and validating on {len(validation):,}."
        if unused_count := len(indices) - len(training) - len(validation):
            message += (
                f" Unused: {unused_count:,} (past {splits.MAX_VALIDATION_COUNT:,} for validation, "
                "in both splits, or without a training sketch of their label)."
            )
        _logger.info(message)
        if not len(validation):
            _logger.warning("No sketch can be held out: the validation loss is on training data.")
        return training, validation if len(validation) else training[: splits.MAX_VALIDATION_COUNT]

    def index_categories(self, indices: Array) -> tuple[list[str], Array]:
        """Return the labels of the sketches `indices`, and every sketch's index into that list."""
        labels, first_indices = np.unique(self.columns["label"][np.sort(indices)], True)
        used_labels, table = labels[np.argsort(first_indices)], np.full(len(self.labels), -1)
        table[used_labels] = np.arange(len(used_labels))
        return [self.labels[i] for i in used_labels], table[self.columns["label"]].astype(np.int32)

    def compute_digest(self) -> str:
        """Return a hash of the drawings, their labels and their splits."""
        columns = (self.columns[name].tobytes() for name in ("label", "split", "fingerprint"))
        return hashlib.sha256(b"".join([repr(self.labels).encode(), *columns])).hexdigest()[:16]
