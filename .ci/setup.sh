# Sourced by the demo, the tests and CI, from the top of the checkout.

DEBIAN_MODULES="python3-click python3-debian python3-packaging python3-pyelftools python3-setuptools"
DEBIAN_TEST_MODULES="python3-hypothesis python3-jsonschema python3-pytest python3-pytest-xdist"

# The tests start thousands of Python processes, each of which would compile symtool again.
unset PYTHONDONTWRITEBYTECODE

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
    as_root apt-get -qq -o Acquire::Retries=3 update
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=300 \
        install --no-install-recommends $missing >/dev/null
}

# Puts this checkout on PATH through .venv, with the current releases of its dependencies or, if
# SYMTOOL_DEBIAN_MODULES is set, with Debian's. The argument names extras, as in '[test]'.
need_venv() {
    need_packages python3-venv
    if [ -n "${SYMTOOL_DEBIAN_MODULES-}" ]; then
        need_packages python3-pip python3-wheel $DEBIAN_MODULES ${1:+$DEBIAN_TEST_MODULES}
        venv=.venv-debian
        venv_options="--system-site-packages --without-pip"
        pip_options="--no-index --no-deps --no-build-isolation"
    else
        venv=.venv venv_options= pip_options=
    fi
    if ! cmp -s pyproject.toml "$venv/installed$1"; then
        [ -x $venv/bin/pip ] || /usr/bin/python3 -m venv $venv_options $venv
        $venv/bin/python -m pip install --quiet --disable-pip-version-check $pip_options \
            --editable ".$1"
        cp pyproject.toml "$venv/installed$1"
    fi
    PATH="$PWD/$venv/bin:$PATH"
}
