"""A source package with a header, and its builds by real cross compilers."""

from support import ARCHES, read, source_package, symtool, write

FILE = "debian/libdemo1.symbols"
# What dpkg-buildflags adds since Debian 13.
TIME64 = {"armhf": ("-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64")}
BEFORE_TIME64 = ("-U_FILE_OFFSET_BITS", "-U_TIME_BITS")
INCLUDES = "".join(
    f"#include <{name}>\n" for name in ("stdarg.h", "stddef.h", "stdint.h", "time.h", "sys/types.h")
)


class Package:
    """A source package whose header is in include/, and its builds."""

    def __init__(self, shop):
        self.shop = shop
        source_package("libdemo1", versions=("1.0-1",))

    def release(self, header, code, versions=("1.0-1",), cxx=True):
        source_package("libdemo1", versions=versions)
        write("include/demo.h", INCLUDES + header)
        self.recipe = (INCLUDES + header + code, versions[0])
        self.cxx = cxx

    def functions(self, *signatures, **options):
        header = "".join(f"void {signature};\n" for signature in signatures)
        self.release(header, header.replace(";", " {}"), **options)

    def build(self, arch="amd64", flags=None, **recipe):
        flags = TIME64.get(arch, ()) if flags is None else flags
        return self.shop.build(*self.recipe, arch, cxx=self.cxx, flags=flags, **recipe)

    def builds(self, **recipe):
        return [self.build(arch, **recipe) for arch in ARCHES]

    def asking(self, built="amd64"):
        targets = (word for arch in ARCHES if arch != built for word in ("--target", arch))
        return ("--predict", "--headers", "include", *targets)

    def predict(self, command, *flags, built="amd64", check=True):
        return symtool(command, *self.asking(built), *flags, self.build(built), check=check)


def entries():
    return [line.strip() for line in read(FILE).splitlines() if line.startswith(" ")]
