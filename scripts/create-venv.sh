#!/bin/sh
# Creates .venv with the Python version in .python-version, unless it is complete and current.
# Set PYTHON to choose the interpreter.
set -eu
cd "$(dirname "$0")/.."
version=$(cat .python-version)

has_required_version() {
    "$1" -c "import sys; sys.exit('%d.%d' % sys.version_info[:2] != '$version')" 2>/dev/null
}

find_python() {
    for candidate in "${PYTHON:-}" "python$version" python3 python; do
        if has_required_version "$candidate"; then
            "$candidate" -c 'import sys; print(sys._base_executable)'
            return
        fi
    done
    command -v uv >/dev/null || return 1
    uv python find --system "$version" 2>/dev/null ||
        { uv python install "$version" >&2 && uv python find --system "$version"; }
}

# The stamp is written last, so an interrupted installation has none. It includes the directory
# because a virtual environment cannot be moved.
stamp="$(pwd -P) $(cat .python-version setup.cfg | cksum)"
if has_required_version .venv/bin/python && [ "$(cat .venv/installed 2>/dev/null)" = "$stamp" ]; then
    exit
fi

python=$(find_python) || {
    echo "tfbezier needs Python $version: install it from python.org, or install uv (pip install uv) and run this again." >&2
    exit 1
}
"$python" -m venv --clear .venv
.venv/bin/python -m pip install --quiet --disable-pip-version-check -e '.[dev]'
echo "$stamp" >.venv/installed
