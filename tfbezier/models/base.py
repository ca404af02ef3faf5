"""What all of tfbezier's models share: their own loss and optimizer, and weights saved by name."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

import keras
import numpy as np
import tensorflow as tf

from tfbezier.errors import Error
from tfbezier.models import migration
from tfbezier.presets import resolve_preset

FORMAT = 2
"""The version of a saved model's configuration and weights."""
_OPTIMIZER_PREFIX = "optimizer/"


class BaseModel(keras.Model):
    """A model that computes its own loss, so `compile()` needs no arguments.

    Its configuration determines the shapes of its weights, so a subclass calls `build` at the end
    of its constructor. Every layer has an explicit name, by which its weights are saved.
    """

    presets: ClassVar[Mapping[str, str]] = {}
    """For each name that `from_preset` accepts, its file in the `presets` package."""

    @classmethod
    def from_preset(cls, name: str) -> Self:
        """Load the pretrained model `name`, one of the keys of `presets`."""
        from tfbezier.models.storage import load_model

        return load_model(resolve_preset(name, cls.presets), cls)

    def compute_per_example_loss(self, batch: Any, outputs: Any) -> tf.Tensor:
        """Return the loss [B] of each example, without regularization terms."""
        return outputs["loss"]

    def create_optimizer(self) -> keras.Optimizer:
        """Return the default optimizer, at its peak learning rate."""
        return keras.optimizers.Adam(1e-3, global_clipnorm=1.0)

    def compile(self, optimizer: Any = None, loss: Any = "auto", **options: Any) -> None:
        """As `keras.Model.compile`, with `create_optimizer()` and without XLA by default."""
        if loss not in ("auto", None):
            raise Error(f"{type(self).__name__} has its own loss; override `compute_loss` instead")
        # Batches differ in length, and XLA would compile the step again for each length.
        options.setdefault("jit_compile", False)
        super().compile(optimizer=optimizer or self.create_optimizer(), **options)

    def fit(self, *data: Any, **options: Any) -> Any:
        """As `keras.Model.fit`, without its warning that it cannot shuffle a dataset."""
        is_dataset = isinstance(data[0] if data else options.get("x"), tf.data.Dataset)
        return super().fit(*data, **{"shuffle": not is_dataset, **options})

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> tf.Tensor:
        """Return this replica's part of the mean loss, regularization terms included."""
        loss = tf.nn.compute_average_loss(self.compute_per_example_loss(x, y_pred), sample_weight)
        return loss + tf.nn.scale_regularization_loss(tf.add_n(self.losses or [0.0]))

    def get_named_variables(
        self, optimizer: keras.Optimizer | None = None
    ) -> dict[str, keras.Variable]:
        """Return the weights, and the variables of a built `optimizer`, by stable names.

        A weight is named by its layers, as in "head/end/output/kernel". An optimizer's variables
        are "optimizer/iteration", "optimizer/head/end/output/kernel/momentum" and so on.
        """
        weights = {weight.path.removeprefix(f"{self.path}/"): weight for weight in self.weights}
        # Keras names an optimizer's variable after the flattened path of its weight.
        prefixes = {weight.path.replace("/", "_") + "_": name for name, weight in weights.items()}
        named_variables = dict(weights)
        for variable in optimizer.variables if optimizer and optimizer.built else ():
            prefix = max(filter(variable.name.startswith, prefixes), key=len, default="")
            name = f"{prefixes[prefix]}/{variable.name[len(prefix) :]}" if prefix else variable.name
            named_variables[_OPTIMIZER_PREFIX + name] = variable
        return named_variables

    def save_own_variables(self, store: Any) -> None:
        for name, variable in self.get_named_variables(getattr(self, "optimizer", None)).items():
            value = variable.numpy()
            with np.errstate(over="ignore"):
                half = value.astype(np.float16)
            is_lossless = value.dtype == np.float32 and np.array_equal(half, value)
            store[name.replace("/", ".")] = half if is_lossless else value

    def load_own_variables(self, store: Any) -> None:
        variables = self.get_named_variables(getattr(self, "optimizer", None))
        values = {key.replace(".", "/"): store[key] for key in store.keys()}  # noqa: SIM118
        if all(name.isdigit() for name in values):
            values = migration.read_format1_weights(self, store, variables)
        # Weights also load into a model that is compiled differently, or not at all.
        optimizer_names = [name for name in variables if name.startswith(_OPTIMIZER_PREFIX)]
        has_optimizer_state = all(name in values for name in optimizer_names)
        for name, variable in variables.items():
            if has_optimizer_state or not name.startswith(_OPTIMIZER_PREFIX):
                variable.assign(values[name].astype(variable.dtype))

    def __dir__(self) -> Iterable[str]:
        """Omit the attributes that hold layers, metrics or the optimizer.

        Keras would walk them and save their variables again, by attribute name and position.
        """
        omitted = {"layers", "metrics"} | {k for k, v in vars(self).items() if _has_variables(v)}
        return [name for name in super().__dir__() if name not in omitted]

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "format": FORMAT}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        config = dict(config)
        version = config.pop("format", 1)
        if version > FORMAT:
            raise Error(f"a later release of tfbezier wrote it, in format {version}")
        return cls(**(migration.migrate_format1_config(cls, config) if version == 1 else config))

    def build_from_config(self, config: dict[str, Any]) -> None:
        """Do nothing, because the constructor has built the model."""

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Restore the optimizer on loading, which Keras skips where `compile` is overridden."""
        self.compile(**keras.saving.deserialize_keras_object(config))
        if isinstance(self.optimizer, keras.optimizers.Muon):
            migration.migrate_format1_optimizer(self.optimizer)
        self.optimizer.build(self.trainable_variables)


def _has_variables(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return any(map(_has_variables, value.values() if isinstance(value, dict) else value))
    return isinstance(value, keras.Layer | keras.Metric | keras.Optimizer)
