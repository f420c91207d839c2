name: symtool
description: Check that a shared library still works with programs built against its last release.
inputs:
  old:
    description: The last release, as an install prefix, a DESTDIR or apt:NAME/SUITE.
    required: true
  new:
    description: This build, as an install prefix or a DESTDIR.
    required: true
  cflags:
    description: Compiler flags that the headers need, beyond those of their .pc files.
    default: ""
outputs:
  verdict:
    description: One of breaks, review, unchecked and safe. The step fails unless it is safe.
    value: ${{ steps.diff.outputs.verdict }}
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
        as_root apt-get update --quiet
        as_root apt-get install --quiet --yes --no-install-recommends \
          abigail-tools binutils clang distro-info-data pkgconf python3-venv zstd
        python3 -m venv "$RUNNER_TEMP/symtool"
        "$RUNNER_TEMP/symtool/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - id: diff
      shell: bash
      # The inputs pass through the environment, so that the shell never reads them as code.
      env:
        SYMTOOL_OLD: ${{ inputs.old }}
        SYMTOOL_NEW: ${{ inputs.new }}
        SYMTOOL_CFLAGS: ${{ inputs.cflags }}
      run: |
        "$RUNNER_TEMP/symtool/bin/symtool" diff --strict --format github \
          --cflags="$SYMTOOL_CFLAGS" -- "$SYMTOOL_OLD" "$SYMTOOL_NEW"
