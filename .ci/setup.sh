# Sourced by the demo, the tests and CI, from the top of the checkout.

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those of the named Debian packages that are missing.
need_packages() {
    missing=
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing$missing"
    as_root apt-get -qq update
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends $missing >/dev/null
}

# Puts this checkout on PATH through .venv, with the current releases of its dependencies.
need_venv() {
    need_packages python3-venv
    [ -x .venv/bin/pip ] || /usr/bin/python3 -m venv .venv
    if ! cmp -s pyproject.toml ".venv/installed$1"; then
        .venv/bin/pip install --quiet --disable-pip-version-check --editable ".$1"
        cp pyproject.toml ".venv/installed$1"
    fi
    PATH="$PWD/.venv/bin:$PATH"
}
