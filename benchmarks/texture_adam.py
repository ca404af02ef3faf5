"""`stylize` against 200 steps of Adam: python -m benchmarks.texture_adam CONTENT STYLE

Both minimize the same loss on the same network. Adam runs at full size, from the content image. Its
time excludes building the network; that of `stylize` includes it.
"""

import argparse
import time

import keras
import numpy as np

from tfbezier import texture
from tfbezier.texture import defaults
from tfbezier.texture.style_transfer import create_loss_factory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("content")
    parser.add_argument("style")
    parser.add_argument("--size", type=int, default=defaults.SIZE)
    args = parser.parse_args()
    content, style = texture.load_target(args.content, args.size), texture.load_image(args.style)

    start_time = time.process_time()
    result = texture.stylize(content, style, size=args.size)
    seconds = time.process_time() - start_time
    weights = defaults.CONTENT_WEIGHT, defaults.LAYER_WEIGHTS, defaults.SMOOTHNESS
    loss = create_loss_factory(style, None, *weights, defaults.NETWORK, False)(content)
    print(f"stylize  loss {loss(result / np.float32(255))[0]:.4f} in {seconds:4.0f} CPU-s")

    # The default epsilon is as large as these gradients, and would slow Adam down.
    optimizer = keras.optimizers.Adam(0.02, epsilon=1e-12)
    image, values = keras.Variable(content / np.float32(255)), []
    start_time = time.process_time()
    for _ in range(200):
        value, gradient = loss(image.numpy())
        values.append(value)
        optimizer.apply([keras.ops.convert_to_tensor(gradient)], [image])
        image.assign(keras.ops.clip(image, 0, 1))
    seconds = time.process_time() - start_time
    print(f"Adam     loss {min(*values, loss(image.numpy())[0]):.4f} in {seconds:4.0f} CPU-s")


if __name__ == "__main__":
    main()
