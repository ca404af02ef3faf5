"""Complete a drawing with the LiteRT interpreter alone.

tfbezier export tflite small -o model.tflite
python complete_with_litert.py model.tflite > cat.svg
"""

import json
import sys

import numpy as np
from ai_edge_litert.interpreter import Interpreter

START, END = 1, 3  # The roles of points. Role 2 is a handle of the curve that ends next.
MODEL_DEFAULT = -2


def format_path(points: np.ndarray, roles: np.ndarray) -> str:
    """Return SVG path data for one row of points and roles."""
    path, pending = "", []
    for (x, y), role in zip(points, roles):
        pending.append(f"{x:.2f},{y:.2f}")
        if role == START:
            path += f"M{pending.pop()}h0"  # "h0" makes a stroke of one point visible.
        elif role == END:
            path += "LQC"[len(pending) - 1] + " ".join(pending)
            pending.clear()
    return path


interpreter = Interpreter(sys.argv[1])
describe = interpreter.get_signature_runner("describe")
description = describe(row=np.array([0], np.int32))["description"]
metadata = json.loads(description[0].astype(np.uint8).tobytes())

angles = np.linspace(0, 2 * np.pi, 40)
head = np.column_stack([128 + 75 * np.cos(angles), 150 + 60 * np.sin(angles)])
outputs = interpreter.get_signature_runner("complete")(
    points=np.array([head], np.float32),
    roles=np.array([[START] + [END] * (len(head) - 1)], np.int32),
    lengths=np.array([len(head)], np.int32),
    category=np.array([metadata["categories"].index("cat") + 1], np.int32),
    seed=np.array([1], np.int64),
    temperature=np.array([metadata["temperature"]], np.float32),
    quality=np.array([MODEL_DEFAULT], np.float32),
    detail=np.array([MODEL_DEFAULT], np.float32),
)
if outputs["token_count"][0] > metadata["max_length"] - 2:
    sys.exit("The drawing is too long to complete.")

print('<svg xmlns="http://www.w3.org/2000/svg" viewBox="-16 -16 287 287">')
for prefix, color in (("prompt_", "black"), ("", "royalblue")):
    length = outputs[f"{prefix}lengths"][0]
    path = format_path(outputs[f"{prefix}points"][0, :length], outputs[f"{prefix}roles"][0])
    print(f'<path d="{path}" fill="none" stroke="{color}" stroke-linecap="round"/>')
print("</svg>")
