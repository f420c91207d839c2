# A job for Salsa CI's pipeline. Include this file after that pipeline; see docs/workflows.md.
symtool:
  stage: test
  image: $SALSA_CI_IMAGES_GENERIC_TESTS
  needs:
    - job: build
      artifacts: true
  rules:
    - if: $SALSA_CI_ENABLE_SYMTOOL =~ /^(1|yes|true)$/
    - if: $SALSA_CI_DISABLE_ALL_TESTS =~ /^(1|yes|true)$/
      when: never
    - if: $SALSA_CI_DISABLE_SYMTOOL =~ /^(1|yes|true)$/
      when: never
    - when: on_success
  before_script:
    - |
      install_packages() { apt-get install --quiet --yes --no-install-recommends "$@"; }
      apt-get update --quiet
      install_packages abigail-tools binutils clang distro-info-data pkgconf zstd
      # The other architectures are worked out with their own C and C++ headers.
      # A cross package for this machine's architecture would hide the native ones from clang.
      gcc=$(ls /usr/include/c++ | sort --numeric-sort | tail -n 1)
      others=$(printf '%s\n' amd64 arm64 armel armhf i386 loong64 mips64el mipsel ppc64el riscv64 s390x |
        grep --invert-match --line-regexp "$(dpkg --print-architecture)" | paste -s -d '|')
      install_packages "^libstdc\+\+-$gcc-dev-($others)-cross\$"
      if [ -n "${SALSA_CI_SYMTOOL_SOURCE-}" ]; then
        install_packages ca-certificates git python3-venv
        python3 -m venv /opt/symtool
        /opt/symtool/bin/pip install --quiet -- "$SALSA_CI_SYMTOOL_SOURCE"
        PATH=/opt/symtool/bin:$PATH
      else
        install_packages symtool
      fi
  script:
    - |
      check() { symtool check --for-upload --suite "$RELEASE" "$@" -- "$WORKING_DIR"/*.changes; }
      status=0
      check --format junit >"$WORKING_DIR/symtool.xml" || status=$?
      # The second run is for the job's log, and finds its downloads and headers in the cache.
      check || status=$?
      exit "$status"
  artifacts:
    when: always
    reports:
      junit: $WORKING_DIR/symtool.xml
