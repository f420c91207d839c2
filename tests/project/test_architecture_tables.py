"""What symtool reads from dpkg's tables is what dpkg-architecture says."""

import pytest
from support import run

from symtool.model import architecture

WILDCARDS = (
    *("any", "linux-any", "hurd-any", "any-amd64", "any-arm", "any-mips64el", "gnu-linux-any"),
    *("musl-any-any", "abi64-any-any-any", "base-any-any-any", "eabihf-any-any-arm", "linux-amd64"),
    *("any-any-any-any-any", "hurd-i386", "any-nothing"),
)


@pytest.mark.parametrize("arch", architecture.KNOWN)
def test_traits_are_dpkgs(arch):
    listed = run("dpkg-architecture", f"-a{arch}", check=True).out
    values = dict(line.removeprefix("DEB_HOST_").split("=") for line in listed.splitlines())
    names = ("ARCH_CPU", "ARCH_BITS", "ARCH_ENDIAN", "GNU_CPU", "ARCH_OS", "GNU_SYSTEM")
    assert architecture.traits(arch) == tuple(values[name] for name in names)
    assert architecture.multiarch(arch) == values["MULTIARCH"]


@pytest.mark.parametrize("wildcard", WILDCARDS)
def test_wildcards_match_as_in_dpkg(wildcard):
    matching = run("dpkg-architecture", "-L", "-W", wildcard, check=True).out.split()
    known = run("dpkg-architecture", "-L", check=True).out.split()
    assert [arch for arch in known if architecture.matches(arch, wildcard)] == matching
