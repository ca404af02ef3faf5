"""tfbezier's layers inside a custom Keras model: an autoencoder from points to one cubic curve."""

import keras
import numpy as np

from tfbezier.layers import BernsteinRenderer, THead

POINT_COUNT = 16

# Circular arcs of random extent and orientation, sampled at uneven intervals.
rng = np.random.default_rng(0)
steps = rng.uniform(0.02, 0.3, (512, 1)) * rng.uniform(0.5, 1.5, (512, POINT_COUNT))
angles = rng.uniform(0, 2 * np.pi, (512, 1)) + steps.cumsum(axis=1)
arcs = np.stack([np.cos(angles), np.sin(angles)], axis=-1).astype("float32")

points = keras.Input((POINT_COUNT, 2))
features = keras.layers.Conv1D(16, 3, padding="same", activation="relu")(points)
t = THead()(features)[:, 0]  # Each point's curve parameter, rising from 0 to 1 (Eq. 6).
hidden = keras.layers.Dense(64, activation="relu")(keras.layers.Flatten()(points))
control_points = keras.layers.Reshape((4, 2))(keras.layers.Dense(8)(hidden))
model = keras.Model(points, BernsteinRenderer()(control_points, t))  # Eq. 3.

model.compile(keras.optimizers.Adam(0.01), "mse")
history = model.fit(arcs, arcs, epochs=20, verbose=0).history
print(f"Mean squared error: {history['loss'][0]:.4f} at first, {history['loss'][-1]:.4f} at last")
print(
    "Control points of the first arc:", keras.Model(points, control_points)(arcs[:1])[0], sep="\n"
)
