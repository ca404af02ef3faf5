"""Train a generator with `model.fit`, validation and callbacks: `model_fit.py DATA [EPOCHS]`."""

import sys

import keras

import tfbezier

sketches = tfbezier.read(sys.argv[1])
training = [sketch for i, sketch in enumerate(sketches) if i % 10]
validation = sketches[::10]

model = tfbezier.CurveGenerator(sorted({sketch.fields["word"] for sketch in sketches}), width=64)
model.compile()
history = model.fit(
    tfbezier.dataset(model, training, anneal_steps=1000),
    validation_data=tfbezier.dataset(model, validation, training=False),
    epochs=int(sys.argv[2]) if sys.argv[2:] else 50,
    callbacks=[
        keras.callbacks.ReduceLROnPlateau(factor=0.3, patience=3),
        keras.callbacks.EarlyStopping(patience=8),
        keras.callbacks.ModelCheckpoint("best.keras", save_best_only=True),
    ],
).history

best_model = keras.saving.load_model("best.keras")
log_likelihood = tfbezier.log_likelihood(validation, model=best_model)
print(f"Validation log likelihood: {log_likelihood.mean():.1f} nats a sketch")
tfbezier.write(tfbezier.sample(best_model.categories[0], 16, model=best_model), "samples.svg")
