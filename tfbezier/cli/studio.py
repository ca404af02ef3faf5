"""`tfbezier studio`."""

import argparse

from tfbezier.cli.arguments import Commands, add_command, make_number_type
from tfbezier.cli.model_options import add_model_options, load_pipeline


def register_commands(commands: Commands) -> None:
    """Add the command."""
    summary = "draw in the browser, with completions from the model"
    parser = add_command(commands, "studio", summary, _run_studio)
    parser.add_argument(
        "--port",
        type=make_number_type(int, 0, 65535),
        default=8765,
        help="0 selects a free port (default: 8765)",
    )
    add_model_options(parser)


def _run_studio(args: argparse.Namespace) -> None:
    from tfbezier.studio.server import create_server, start_warm_up

    pipeline = load_pipeline(args)
    server = create_server(pipeline, args.port)
    start_warm_up(pipeline)
    print(f"Open http://127.0.0.1:{server.effective_port}/ and draw. Ctrl+C stops.", flush=True)
    server.run()
