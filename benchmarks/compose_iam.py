"""Compose lines of English words from single letters, and save them in IAM-OnDB's layout.

    python -m benchmarks.compose_iam omniglot-latin.ndjson.gz composed --lines 500

IAM-OnDB needs registration, so this is a substitute. The letters are real pen strokes, labeled
a to z and with a "writer" field; their sizes, spacing and slant are synthetic.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tfbezier import io
from tfbezier.errors import Error
from tfbezier.geometry import bezier
from tfbezier.sketch import Array

Alphabet = dict[str, list[Array]]

VOCABULARY = (
    "the of and to in is you that it he was for on are as with his they at be this have from or "
    "one had by but not what all were we when your can said use an each she do how if will up "
    "out many then them so some her make like him into time has look two more go see no way my "
    "than been call who its now find long down day did get come made may part just quiz a"
)
LINES_PER_FORM = 8
_X_HEIGHT = 200  # IAM's coordinates are integers, with a small letter about this high.

# Omniglot's letters each fill their box. These are their tops and bottoms on a written line, in
# heights of a small letter below the baseline.
_EXTENTS = (
    dict.fromkeys("acemnorsuvwxz", (-1.0, 0.0))
    | dict.fromkeys("bdfhkl", (-1.75, 0.0))
    | dict.fromkeys("gpqy", (-1.0, 0.75))
    | {"i": (-1.45, 0.0), "j": (-1.45, 0.75), "t": (-1.5, 0.0)}
)


def load_alphabets(letters: Path) -> list[Alphabet]:
    """Return each writer's letters, on the baseline y = 0 and starting at x = 0."""
    writers: dict[object, Alphabet] = {}
    for sketch in io.stream(letters):
        if (letter := sketch.fields["word"]) in _EXTENTS:
            low, high = bezier.compute_bounds(sketch)
            top, bottom = _EXTENTS[letter]
            scale = (bottom - top) / (high - low)[1]
            strokes = [(s - low) * scale + (0, top) for s in bezier.flatten_sketch(sketch).strokes]
            writers.setdefault(sketch.fields.get("writer"), {})[letter] = strokes
    complete = [alphabet for alphabet in writers.values() if len(alphabet) == len(_EXTENTS)]
    if not complete:
        raise Error(f"{letters}: no writer has all the letters from a to z")
    return complete


def compose_line(
    alphabet: Alphabet, words: Sequence[str], rng: np.random.Generator
) -> list[tuple[int, Array]]:
    """Return the strokes of a line in the order of writing, each with the index of its word."""
    slant, slope = rng.uniform(-0.25, 0.1), rng.normal(0, 0.005)
    strokes: list[tuple[int, Array]] = []
    delayed: list[tuple[int, Array]] = []
    x = 0.0
    for index, word in enumerate(words):
        for letter in word:
            size, baseline_shift = rng.normal(1, 0.04, 2), rng.normal(0, 0.03)
            parts = [stroke * size + (x, baseline_shift) for stroke in alphabet[letter]]
            x = max(part[:, 0].max() for part in parts) + rng.uniform(0.12, 0.4)
            stem = max(parts, key=lambda part: np.ptp(part[:, 1]))
            for part in parts:
                (delayed if letter in "ijt" and part is not stem else strokes).append((index, part))
        x += rng.uniform(0.7, 1.5)
        # Writers dot and cross after the word, and sometimes only at the end of the line.
        if index == len(words) - 1 or rng.random() < 0.8:
            strokes, delayed = strokes + delayed, []
    shear = np.array([[1, slope], [slant, 1]]) * _X_HEIGHT
    return [(index, np.round(stroke @ shear + (1000, 1500))) for index, stroke in strokes]


def generate_lines(
    letters: Path, count: int, seed: int
) -> Iterator[tuple[list[str], list[tuple[int, Array]]]]:
    """Yield the words and the strokes of `count` lines. One writer writes each form."""
    rng, writers = np.random.default_rng(seed), load_alphabets(letters)
    for number in range(count):
        words = rng.choice(VOCABULARY.split(), rng.integers(4, 9)).tolist()
        yield words, compose_line(writers[number // LINES_PER_FORM % len(writers)], words, rng)


def format_line_xml(strokes: Sequence[Array]) -> str:
    """Return the file of one line."""
    rows = ['<?xml version="1.0" encoding="ISO-8859-1"?>', "<WhiteboardCaptureSession><StrokeSet>"]
    sample_index = 0
    for stroke in strokes:
        rows.append('<Stroke colour="black">')
        for x, y in stroke.tolist():
            sample_index += 1
            rows.append(f'<Point x="{x:.0f}" y="{y:.0f}" time="{sample_index / 100:.2f}"/>')
        rows.append("</Stroke>")
    return "\n".join([*rows, "</StrokeSet></WhiteboardCaptureSession>\n"])


def write_lines(letters: Path, output_directory: Path, count: int, seed: int = 0) -> None:
    """Write `count` lines under lineStrokes/ in `output_directory`, and their text under ascii/."""
    texts: dict[Path, str] = {}
    for number, (words, strokes) in enumerate(generate_lines(letters, count, seed)):
        form, line = divmod(number, LINES_PER_FORM)
        name = f"a01/a01-{form:03}/a01-{form:03}u"
        texts[output_directory / f"lineStrokes/{name}-{line + 1:02}.xml"] = format_line_xml(
            [s for _, s in strokes]
        )
        transcript = output_directory / f"ascii/{name}.txt"
        texts[transcript] = texts.get(transcript, "OCR:\n\nCSR:\n\n") + " ".join(words) + "\n"
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="latin1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("letters", type=Path)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--lines", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.output_directory.exists() and any(args.output_directory.iterdir()):
        parser.error(f"{args.output_directory} is not empty")
    write_lines(args.letters, args.output_directory, args.lines, args.seed)


if __name__ == "__main__":
    main()
