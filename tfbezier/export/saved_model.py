"""SavedModel exports for TF Serving."""

import re
import tempfile
from pathlib import Path

from filelock import FileLock

from tfbezier.errors import Error
from tfbezier.export.archive import write_archive
from tfbezier.export.server_config import check_model_name, write_config_files
from tfbezier.export.signatures import create_encoder_signatures, create_generator_signatures
from tfbezier.export.simplification import simplify_saved_model
from tfbezier.export.warm_up import write_warm_up_requests
from tfbezier.files import PathLike
from tfbezier.inference.endpoints import GeneratorEndpoints
from tfbezier.inference.grpc_messages import DEFAULT_MODEL_NAME
from tfbezier.models.encoder import BezierEncoder
from tfbezier.models.generator import Generator


def export_saved_model(
    model: Generator | BezierEncoder, output_directory: PathLike, name: str = DEFAULT_MODEL_NAME
) -> Path:
    """Export a model for TF Serving, as the next version in a directory.

    Args:
        model: A Keras generator or stroke encoder.
        output_directory: Holds the versions, models.config and batching.config.
        name: The model's name on the server.

    Returns:
        The new version's directory.
    """
    directory = Path(output_directory)
    if (directory / "saved_model.pb").exists():
        raise Error(f"{directory}: is one version of a model; use its parent directory")
    check_model_name(directory, name)
    if isinstance(model, Generator):
        endpoints = GeneratorEndpoints(model)
        models, signatures = [model, endpoints.encoder], create_generator_signatures(endpoints)
    elif isinstance(model, BezierEncoder):
        models, signatures = [model], create_encoder_signatures(model)
    else:
        raise Error(f"`model` must be a Keras generator or encoder, not {type(model).__name__}")
    directory.mkdir(parents=True, exist_ok=True)
    # The server polls for directories with numeric names, so only a complete export gets one.
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=directory) as temporary_directory:
        staged = Path(temporary_directory, "model")
        write_archive(models, signatures, staged)
        simplify_saved_model(staged)
        write_warm_up_requests(staged, signatures, name)
        with FileLock(directory / ".lock"):
            versions = [int(p.name) for p in directory.iterdir() if re.fullmatch("[0-9]+", p.name)]
            version_directory = staged.rename(directory / str(max(versions, default=0) + 1))
    write_config_files(directory, name)
    return version_directory
