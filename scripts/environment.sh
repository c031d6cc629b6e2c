# Sourced by the other scripts: make .venv with Python 3.11 or later, unless it is there.
if [ ! -x .venv/bin/python ]; then
    for python in "${PYTHON:-python3}" python3.14 python3.13 python3.12 python3.11 python ""; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
    done
    if [ -z "$python" ]; then
        echo "jaxlint needs Python 3.11 or later; name one with PYTHON=/path/to/python" >&2
        exit 2
    fi
    "$python" -m venv .venv
fi
