"""What the releases offered to programs and scripts. These lists never shrink."""

import inspect
import json

import pytest
from support import HEADER, ROOT, functions, read, symtool, write

import symtool as api
from symtool.cli import symtool as command_line

OPTIONS = {
    "check": (
        "-f --file -p --package -v --package-version -a --arch --minver --baseline "
        "--baseline-from-apt --used-by --users-from-apt --headers --cflags --predict "
        "--no-predict --target --strict --all --format"
    ),
    "update": (
        "-f --file -p --package -v --package-version -a --arch --minver --baseline "
        "--baseline-from-apt --used-by --users-from-apt --headers --cflags --predict "
        "--no-predict --target --accept-removals --prune --mark-optional --no-mark-optional "
        "--mark-private --no-mark-private --subst --mark-existing --diff --all --format"
    ),
    "diff": (
        "-p --package -v --package-version -a --arch --minver --used-by --users-from-apt "
        "--headers --cflags --all --format"
    ),
    "init": (
        "-f --file -p --package -v --package-version -a --arch --minver --c++ --demangle "
        "--dev-package --headers --cflags --predict --no-predict --target --mark-optional "
        "--no-mark-optional --mark-private --no-mark-private --subst --diff --format"
    ),
    "bump": (
        "-b --build -f --file -p --package -v --package-version -a --arch --minver --diff --format"
    ),
    "tag": "-b --build --remove -f --file -p --package -a --arch --diff --format",
    "history": (
        "-f --file -p --package -v --package-version -a --arch --minver --accept-removals "
        "--prune --mark-optional --no-mark-optional --diff --all --format"
    ),
    "convert": (
        "--to -f --file -p --package -v --package-version -a --arch --minver --diff --format"
    ),
    "transition": (
        "-f --file -p --package -v --package-version -a --arch --minver --keep-versions "
        "--headers --cflags --predict --no-predict --target --mark-optional "
        "--no-mark-optional --mark-private --no-mark-private --subst --diff --all --format"
    ),
    "scan": "-C --demangle --headers --cflags --format",
    "explain": (
        "-f --file -p --package -v --package-version -a --arch --minver --baseline "
        "--baseline-from-apt --used-by --users-from-apt --headers --cflags --format"
    ),
    "lint": "-f --file --select --ignore --fix --list --format",
    "hide": "-p --package --soname --used-by --headers --cflags --format",
}
# The positional parameters, and the keywords.
SIGNATURES = {
    "bump": (
        "file symbols builds",
        "package version architecture minver source_dir jobs on_progress",
    ),
    "classify": ("builds", "headers cflags source_dir jobs on_progress"),
    "convert": (
        "file builds",
        "to package version architecture minver source_dir jobs on_progress",
    ),
    "diff": (
        "old new companions",
        (
            "package version architecture minver used_by users_from_apt headers cflags source_dir "
            "jobs on_progress"
        ),
    ),
    "explain": (
        "file symbol builds",
        (
            "package version architecture minver baseline used_by baseline_from_apt "
            "users_from_apt headers cflags source_dir jobs on_progress"
        ),
    ),
    "fix": ("files", "select ignore source_dir"),
    "hide": ("builds", "package soname used_by headers cflags source_dir jobs on_progress"),
    "history": (
        "file builds",
        (
            "package version architecture minver accept_removals prune mark_optional source_dir "
            "jobs on_progress"
        ),
    ),
    "init": (
        "file builds",
        (
            "package version architecture minver demangled dev_package mark_optional mark_private "
            "subst headers cflags predict targets source_dir jobs on_progress"
        ),
    ),
    "lint": ("files", "select ignore source_dir"),
    "load": ("path", ""),
    "loads": ("text path", ""),
    "reconcile": (
        "file builds",
        (
            "package version architecture minver baseline used_by on_error baseline_from_apt "
            "users_from_apt headers cflags require_headers predict targets source_dir jobs "
            "on_progress"
        ),
    ),
    "scan": ("paths", "jobs on_error on_progress"),
    "tag": ("file tag symbols builds", "remove package architecture source_dir jobs on_progress"),
    "transition": (
        "file builds",
        (
            "package version architecture minver keep_versions mark_optional mark_private subst "
            "headers cflags predict targets source_dir jobs on_progress"
        ),
    ),
    "Reconciliation.apply": (
        "self",
        "accept_removals prune mark_optional subst mark_private mark_existing",
    ),
    "SymbolsFile.render": ("self build", "package version template"),
    "SymbolsFile.dependency": ("self symbols", "soname package architecture version"),
}
CHANGE = (
    "kind package soname symbol demangled minver architectures absent_on category reason file line "
    "counterpart twin users fails blocked"
)
FINDING = "check severity message file line fixable"
MEMBERS = {
    "Build": "origin package version architecture libraries",
    "Change": CHANGE,
    "Export": "type binding size",
    "Finding": FINDING,
    "Library": "soname public exports",
    "Reconciliation": "changes warnings notes ok apply",
    "SymbolsFile": "path text sonames render dependency",
    "SymtoolError": "message file line",
    "Update": "changes warnings notes ok files diff save",
}
RECORDS = {
    "change": CHANGE,
    "finding": FINDING,
    "error": "message file line",
    "build": "origin package version architecture libraries",
    "library": "soname origin public exports",
    "export": "symbol demangled type binding size category",
    "explanation": "symbol demangled soname file line text inherited_tags minver dependency "
    "category reason users builds changes",
    "sighting": "build architecture is_baseline type binding size",
}
REPORT = "changes warnings notes"
EDIT = f"{REPORT} files diff"


@pytest.mark.parametrize("command", OPTIONS)
def test_options(command):
    offered = {
        word
        for option in command_line.commands[command].params
        for word in (*option.opts, *option.secondary_opts)
    }
    assert set(OPTIONS[command].split()) <= offered


@pytest.mark.parametrize("name", SIGNATURES)
def test_signatures(name):
    function = api
    for part in name.split("."):
        function = getattr(function, part)
    positional, keywords = (names.split() for names in SIGNATURES[name])
    signature = inspect.signature(function)
    bound = signature.bind(*positional, **dict.fromkeys(keywords))
    assert list(bound.arguments)[: len(positional)] == positional
    signature.bind(*positional, **({"to": "c++"} if name == "convert" else {}))


def test_members(shop):
    (build,) = api.scan(shop.build(functions("a")))
    file = api.loads(HEADER)
    result = api.reconcile(file, build)
    samples = [build, *build.libraries, *build.libraries[0].exports.values(), file, result]
    samples += [result.changes[0], result.apply(), api.lint(file)[0], api.SymtoolError("")]
    for name, members in MEMBERS.items():
        (sample,) = (one for one in samples if isinstance(one, getattr(api, name)))
        assert [member for member in members.split() if not hasattr(sample, member)] == []


def test_schema_still_requires_every_field():
    """Every JSON document that the tests read is validated against it."""
    schema = json.loads(read(ROOT / "docs/schema.json"))["$defs"]
    for record, fields in RECORDS.items():
        assert set(fields.split()) <= set(schema[record]["required"])
    assert schema["change"]["properties"]["category"]["enum"] == [
        "interface",
        "incidental",
        "volatile",
    ]


@pytest.mark.parametrize(
    ("words", "status", "keys"),
    [
        ("check -f symbols SAME", 0, f"{REPORT} errors"),
        ("check -f symbols MORE", 0, f"{REPORT} errors"),
        ("check -f symbols --strict MORE", 1, f"{REPORT} errors"),
        ("check -f symbols FEWER", 1, f"{REPORT} errors"),
        ("check -f symbols absent.deb", 2, f"{REPORT} errors"),
        ("update -f symbols MORE", 0, EDIT),
        ("update -f symbols FEWER", 1, EDIT),
        ("update -f symbols --accept-removals --prune --diff FEWER", 0, EDIT),
        ("diff SAME MORE", 0, REPORT),
        ("diff SAME FEWER", 1, REPORT),
        ("init -f first SAME", 0, EDIT),
        ("bump -f symbols -v 2 a", 0, EDIT),
        ("history -f symbols SAME MORE", 0, EDIT),
        ("convert -f symbols --to c++", 0, EDIT),
        ("transition -f symbols NEXT", 0, EDIT),
        ("scan SAME", 0, "builds"),
        ("explain -f symbols a SAME", 0, "symbols warnings"),
        ("lint symbols", 0, "findings files"),
        ("lint broken", 1, "findings files"),
    ],
)
def test_exit_status_and_json(shop, words, status, keys):
    write("symbols", f"{HEADER} a@Base 1.0\n b@Base 1.0\n"), write("broken", f"{HEADER} a@Base\n")
    builds = {
        "SAME": shop.build(functions("a", "b"), "1.0-1"),
        "MORE": shop.build(functions("a", "b", "c")),
        "FEWER": shop.build(functions("a")),
        "NEXT": shop.build(functions("a"), soname="libdemo.so.2"),
    }
    result = symtool(*(builds.get(word, word) for word in words.split()), "--format", "json")
    assert (result.status, result.json["schema"]) == (status, 1)
    assert set(keys.split()) <= result.json.keys()
