# Sourced by the other scripts: a scratch folder, and ways to install what a machine lacks.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin"
export PATH="$scratch/bin:$PATH"

# from_conda PROGRAM: put conda-forge's package of that name on PATH, unless the program is there.
from_conda() {
    command -v "$1" >/dev/null && return
    micromamba create --quiet --yes --prefix "$scratch/$1" --channel conda-forge "$1"
    ln -s "$scratch/$1/bin/$1" "$scratch/bin/$1"
}

# from_debian PROGRAM PACKAGE...
from_debian() {
    command -v "$1" >/dev/null && return
    shift
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "$@" >/dev/null
}
