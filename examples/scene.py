"""Compose an A4 picture from several categories, with one Inkscape layer for each sketch."""

from typing import Any

import tfbezier

# Category, seed, center and longer side in mm, rotation in degrees, and color.
OBJECTS = [
    ("sun", 3, (255, 42), 60, 0, "darkorange"),
    ("cloud", 1, (60, 32), 60, 0, "steelblue"),
    ("cloud", 8, (165, 28), 45, -5, "steelblue"),
    ("house", 4, (135, 138), 110, 0, "firebrick"),
    ("tree", 8, (45, 135), 115, 0, "forestgreen"),
    ("cat", 6, (212, 172), 42, -10, "black"),
    ("flower", 6, (268, 168), 50, 8, "deeppink"),
    ("butterfly", 1, (235, 115), 30, 25, "darkviolet"),
]

scene = tfbezier.Scene(view_box=(0, 0, 297, 210))
for category, seed, position, size, rotation, color in OBJECTS:
    (sketch,) = tfbezier.sample(category, seed=seed)
    scene.add(sketch, position=position, size=size, rotation=rotation, color=color)

style: dict[str, Any] = {
    "page_size": "a4-landscape",
    "stroke_width": "0.9mm",
    "background": "ivory",
}
tfbezier.write(scene, "scene.svg", **style)
tfbezier.write(scene, "scene.gif", size=640, **style)
