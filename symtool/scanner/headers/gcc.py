"""The options that make clang show headers what Debian's GCC would. From `-dM` of both."""

from symtool.model import architecture
from symtool.model.distribution import Distribution

# Where GCC assumes another processor than clang does.
_PROCESSORS = {
    "armel": ("-march=armv5te", "-mfloat-abi=soft"),
    "armhf": ("-march=armv7-a", "-mfpu=vfpv3-d16", "-mthumb"),
    "i386": ("-march=i686",),
}
# ppc64el's long double. With the new one, libstdc++ asks for the type of a built-in function.
_IBM = ("-mabi=ibmlongdouble",)
_IEEE = ("-mabi=ieeelongdouble", "-D__ieee128=long double", "-D__builtin_snprintf=snprintf")
# By architecture list: the macros that only clang defines, and those that only GCC does.
_CLANG_ONLY = {
    "any": "__clang__ __clang_major__ __clang_minor__ __clang_patchlevel__ __clang_version__ "
    "__llvm__",
    "!any-powerpc !any-ppc64 !any-ppc64el": "__BIG_ENDIAN__ __LITTLE_ENDIAN__",
    "!any-i386 !x32": "__ILP32__ _ILP32",
    "any-amd64 any-i386": "__FLOAT128__",
    "any-arm": "__arm __FLT16_MAX__ __ARM_FP16_FORMAT_IEEE __ARM_FP16_ARGS",
    "loong64": "__FLT16_MAX__",
    "ppc64 ppc64el": "__POWERPC__ __ppc__ __ppc64__",
    "mips64el mipsel": "__mips64__ __mips_n64 __mips_o32",
}
_GCC_ONLY = {
    "any": ("__FLOAT_WORD_ORDER__=__BYTE_ORDER__",),
    "!armel !mips64el !mipsel": ("__GCC_IEC_559=2", "__GCC_IEC_559_COMPLEX=2"),
    "ppc64el": ("__SIZEOF_FLOAT128__=16",),
    "arm64 ppc64el s390x": ("__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16=1",),
}
_FAST_TYPES = {
    f"__{prefix}INT_FAST{bits}_TYPE__": sign
    for prefix, sign in (("", ""), ("U", "unsigned "))
    for bits in (16, 32)
}
# What headers take for granted in a recent GCC, and clang lacks. glibc's <bits/floatn.h> would
# declare functions on the _FloatN types, so it is kept out.
_SUBSTITUTES = (
    *("__malloc__(...)=__malloc__", "_BITS_FLOATN_H", "_BITS_FLOATN_COMMON_H"),
    *("_Float32=float", "_Float64=double", "_Float32x=double", "_Float64x=long double"),
    # GCC's is longer than clang's, and constexpr code skips a fixed part to reach a type's name.
    f'__PRETTY_FUNCTION__="constexpr auto {"f" * 200}() [with T = int]"',
)


def flags(arch: str, distribution: Distribution) -> list[str]:
    options = [f"-fgnuc-version={distribution.gcc}", *_PROCESSORS.get(arch, ())]
    if arch == "ppc64el":
        options += ["-mfloat128", *(_IEEE if distribution.has_ieee_long_double else _IBM)]
    for arches, macros in _CLANG_ONLY.items():
        options += [f"-U{macro}" for macro in macros.split() if architecture.in_list(arch, arches)]
    for arches, definitions in _GCC_ONLY.items():
        options += [f"-D{macro}" for macro in definitions if architecture.in_list(arch, arches)]
    fast = "long" if architecture.bits(arch) == "64" else "int"
    for macro, sign in _FAST_TYPES.items():
        options += [f"-U{macro}", f"-D{macro}={sign}{fast}"]
    has_float128 = architecture.in_list(arch, "any-amd64 any-i386 ppc64el")
    float128 = f"_Float128={'__float128' if has_float128 else 'long double'}"
    return [*options, *(f"-D{macro}" for macro in (*_SUBSTITUTES, float128))]


def c_standard(distribution: Distribution) -> str:
    """Return GCC's default C standard. Every clang knows C23 as gnu2x."""
    return "gnu2x" if _major(distribution) >= 15 else "gnu17"


def cxx_standard(distribution: Distribution) -> str:
    since = {16: "gnu++20", 11: "gnu++17", 6: "gnu++14", 0: "gnu++98"}
    return next(name for major, name in since.items() if _major(distribution) >= major)


def _major(distribution: Distribution) -> int:
    return int(distribution.gcc.partition(".")[0])
