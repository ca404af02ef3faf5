"""TF Serving's configuration files, and the command that starts it."""

import re
import shlex
from pathlib import Path

from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

from tfbezier.errors import Error
from tfbezier.files import PathLike, open_output
from tfbezier.inference.grpc_messages import DEFAULT_MODEL_NAME

IMAGE = "tensorflow/serving:2.21.0"
_MOUNT_DIRECTORY = "/models"
_MAX_SERVER_THREADS = 64
"""The default, 4 for each CPU, makes a small server reject its eighth concurrent call."""

# The previous version stays loaded, so that a client's job in progress can finish on it.
_VERSION_POLICY = {"latest": {"num_versions": 2}}
_FORMAT_1_VERSION_POLICY: dict[str, dict[str, int]] = {"all": {}}

# A client's largest batch must fit, and drawings of unequal length must be padded to share one.
_BATCHING_CONFIG = """\
max_batch_size { value: 512 }
batch_timeout_micros { value: 1000 }
max_enqueued_batches { value: 64 }
pad_variable_length_inputs: true
"""


def check_model_name(directory: Path, name: str) -> None:
    """Raise unless `name` is valid, and listed in the models.config of `directory`, if any."""
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise Error(f"a model's name has letters, digits, '.', '_' and '-' only, not {name!r}")
    path = directory / "models.config"
    entry_pattern = rf"""\bname\s*:\s*["']{re.escape(name)}["']""".encode()
    if path.exists() and not re.search(entry_pattern, path.read_bytes()):
        raise Error(f"{path}: does not serve a model named {name!r}; use the name in that file")


def write_config_files(directory: Path, name: str) -> None:
    """Write models.config and batching.config, except over files that the user has edited."""
    outdated = _format_models_config(name, _FORMAT_1_VERSION_POLICY)
    contents = {
        "models.config": _format_models_config(name, _VERSION_POLICY),
        "batching.config": _BATCHING_CONFIG.encode(),
    }
    for file_name, content in contents.items():
        path = directory / file_name
        if not path.exists() or path.read_bytes() == outdated:
            with open_output(path) as file:
                file.write(content)


def format_docker_command(directory: PathLike, name: str = DEFAULT_MODEL_NAME) -> str:
    """Return the shell command that serves an export on the loopback interface.

    It leaves batching off, because the server fails a whole batch for one invalid row.
    """
    target = f"{_MOUNT_DIRECTORY}/{name}"
    # --mount is parsed as a CSV record, so a comma or a quote in the path needs CSV's quoting.
    source = f"source={Path(directory).resolve()}"
    if re.search('[,"\n]', source):
        source = '"' + source.replace('"', '""') + '"'
    return shlex.join(
        [
            # The image's entrypoint forwards no signal, so Ctrl-C needs a terminal to stop it.
            *("docker", "run", "--rm", "-it"),
            *("-p", "127.0.0.1:8500:8500", "-p", "127.0.0.1:8501:8501"),
            *("-e", "TF_ENABLE_ONEDNN_OPTS=0"),
            *("--mount", f"type=bind,{source},target={target},readonly", IMAGE),
            f"--model_config_file={target}/models.config",
            f"--grpc_max_threads={_MAX_SERVER_THREADS}",
        ]
    )


def _format_models_config(name: str, version_policy: dict[str, dict[str, int]]) -> bytes:
    config = ModelServerConfig()
    config.model_config_list.config.add(
        name=name,
        base_path=f"{_MOUNT_DIRECTORY}/{name}",
        model_platform="tensorflow",
        model_version_policy=version_policy,
    )
    return text_format.MessageToBytes(config)
