"""Lists the lint checks, and runs them."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from symtool.linter import effect, headers, syntax, versions
from symtool.linter.base import Check, Finding, Flaw, Severity, Subject
from symtool.linter.settings import STALE_ACCEPTANCE, require_known_checks, stale_acceptances
from symtool.model.settings import FILE_NAME, Settings
from symtool.project.settings import read_settings
from symtool.project.source import Source, TemplateName
from symtool.reader.document import Document
from symtool.reader.entry import Place
from symtool.reader.template import Loader, Template
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt
from symtool.writer import generated

WHITESPACE = "misread-whitespace"
_SYNTAX = "syntax-error"
_SOURCE_ENDING = rf"\.symbols(\.[a-z0-9-]+)?\{generated.SUFFIX}$"
_PLACEHOLDER = re.compile(r"@\w+@|\$[{(]|#(?!MINVER#|PACKAGE#)[A-Z_]+#")
_NO_FILE = "no-symbols-file"
_UNREAD = "unread-file"

CHECKS = (
    Check(_SYNTAX, "error", "a line that cannot be read", syntax.syntax_errors),
    Check(WHITESPACE, "error", "spacing that stock dpkg misreads", syntax.misread_whitespace),
    Check("ignored-text", "warning", "text that dpkg passes over", syntax.ignored_text),
    Check("mistyped-tag", "error", "a tag or value close to a real one", syntax.mistyped_tags),
    Check("unknown-architecture", "error", "a bad arch= list", syntax.unknown_architectures),
    Check("unmatchable-entry", "error", "a name no symbol can have", syntax.unmatchable_entries),
    Check("shadowed-entry", "warning", "two lines with one name", syntax.shadowed_entries),
    Check("deprecated-syntax", "warning", "a form that dpkg is dropping", syntax.deprecated_syntax),
    Check("dpkg-specific", "warning", "a form that only some dpkg reads", syntax.dpkg_specific),
    Check("version-above-changelog", "error", "a future version", versions.above_changelog),
    Check("missing-epoch", "error", "a version without its epoch", versions.missing_epoch),
    Check("debian-revision", "warning", "a version no backport can meet", versions.debian_revision),
    Check("prerelease-version", "warning", "2.0rc1 for 2.0~rc1", versions.prerelease),
    Check("invalid-dependency", "error", "a malformed dependency", headers.invalid_dependencies),
    Check("invalid-dependency-id", "error", "an id out of range", headers.invalid_dependency_ids),
    Check("repeated-header", "warning", "two headers for one SONAME", headers.repeated_headers),
    Check("unknown-field", "error", "a field that dpkg does not know", headers.unknown_fields),
    Check(
        "package-placeholder",
        "warning",
        "#PACKAGE# in Build-Depends-Package",
        headers.package_placeholder,
    ),
    Check(
        "missing-build-depends-package",
        "info",
        "no Build-Depends-Package field",
        headers.missing_development_package,
    ),
    Check(
        "dependency-on-other-package",
        "warning",
        "a header that names another package",
        headers.dependency_on_other_package,
    ),
    Check(
        "unknown-build-depends-package",
        "warning",
        "a -dev package that does not exist",
        effect.unknown_development_packages,
    ),
    Check(
        "unversioned-dependency",
        "warning",
        "a dependency without #MINVER#",
        effect.unversioned_dependencies,
    ),
    Check(
        "unused-alternative", "info", "a '|' line that no symbol uses", effect.unused_alternatives
    ),
    Check("orphan-file", "error", "a file that belongs to no package", headers.orphan_file),
    Check("no-library", "error", "a file where no library can be", headers.no_library),
    # These are about the source package, so no template can be their subject.
    Check(_UNREAD, "warning", "a file that debhelper never reads", lambda subject: ()),
    Check(STALE_ACCEPTANCE, "warning", "an [[accept]] that can be deleted", lambda subject: ()),
    Check(_NO_FILE, "info", "a library package with no file", lambda subject: ()),
)


def _files_of(source: Source) -> list[str]:
    """Return the source package's symbols files, and the .in files from which they are made."""
    named = source.originals.items()
    paths = (
        p for p, n in named if not p.endswith(generated.SUFFIX) or n.package in source.packages
    )
    read = effect.files_read(source)
    return [file for path in paths for file in read.get(path, [path])]


class Linter:
    def __init__(
        self,
        files: Sequence[str | Document],
        select: Collection[str] = (),
        ignore: Collection[str] = (),
        source: Source | None = None,
    ) -> None:
        """Load the files or, given none, those of `source` or of the current directory."""
        names = [check.name for check in CHECKS]
        for name in (*select, *ignore):
            if name not in names:
                raise SymtoolError(f"no check is called {excerpt(name)}; see 'symtool lint --list'")
        self._checks = [c for c in CHECKS if c.name in (select or names) and c.name not in ignore]
        self._selected = select
        self._settings: dict[Source, Settings] = {}
        # The source packages that are checked as a whole. Naming the settings file asks for that.
        self._whole = [] if files else [source or Source()]
        if self._whole and not self._whole[0].exists:
            raise SymtoolError("there is no debian/ directory here; name a symbols file")
        settings = [f for f in files if isinstance(f, str) and os.path.basename(f) == FILE_NAME]
        for path in settings:
            if not os.path.exists(path):
                raise SymtoolError("cannot read: No such file or directory", path)
            self._whole.append(Source(os.path.dirname(path) or "."))
        self._sources = {whole.debian: whole for whole in self._whole}
        files = [file for file in files if file not in settings]
        files += [path for whole in self._whole for path in _files_of(whole)]
        self._unfilled: list[Finding] = []
        # The .in files, by the path of the copy that stands for each.
        self._generated: dict[str, str] = {}
        given = {file.path: file for file in files if isinstance(file, Document)}
        paths = (file.path if isinstance(file, Document) else file for file in files)
        roots = dict.fromkeys(root for path in paths for root in self._roots_of(path))
        built = [file for root in roots for file in self._as_built(given.get(root, root))]
        loader = Loader(file for file in (*given.values(), *built) if isinstance(file, Document))
        paths = (file.path if isinstance(file, Document) else file for file in built)
        self.templates = list(map(loader.load, dict.fromkeys(paths)))

    def findings(self, templates: Sequence[Template]) -> list[Finding]:
        """Return the findings in `templates`, which are the linter's own or their fixed forms."""
        findings = [
            Finding(
                check.name,
                flaw.severity or check.severity,
                flaw.message,
                self._named(flaw.place.file if flaw.place else template.path),
                flaw.place.line if flaw.place else None,
                bool(flaw.fix),
            )
            for check, template, flaw in self.flaws(templates)
        ]
        findings += self._unfilled if self._runs(_SYNTAX, None, None) else ()
        for source in list(self._sources.values()):
            findings += self._source_findings(source, {template.path for template in templates})
        return sorted(dict.fromkeys(findings), key=lambda f: (f.file, f.line or 0))

    def flaws(self, templates: Sequence[Template]) -> Iterator[tuple[Check, Template, Flaw]]:
        for template in templates:
            source, name = self._source_of(template.path), TemplateName.of(template.path)
            package = source.owner_of(name) if name and source else None
            # debhelper gives debian/symbols.ARCH to no package.
            is_read = (
                source and name and (name.package or not name.suffix or not source.uses_makeshlibs)
            )
            subject = Subject(template, source, package if is_read else None)
            for check in self._checks:
                for flaw in check.run(subject) if self._runs(check.name, source, package) else ():
                    if not (flaw.place and self._has_placeholder(flaw.place)):
                        yield check, template, flaw

    def _has_placeholder(self, place: Place) -> bool:
        """Whether the line is in a .in file and has a placeholder that debian/rules fills in."""
        is_generated = place.file in self._generated
        return is_generated and bool(_PLACEHOLDER.search(place.document.texts[place.row]))

    def _as_built(self, file: str | Document) -> list[str | Document]:
        """Return the file or, for a .in file, the copy that the build makes, if that is known."""
        if isinstance(file, Document) or not re.search(_SOURCE_ENDING, file):
            return [file]
        source, copy = self._source_of(file), file.removesuffix(generated.SUFFIX)
        if not source or not source.has_changelog or not os.path.isfile(file):
            return [file]
        current = source.version
        try:
            document = generated.in_memory(copy, current)
        except SymtoolError as error:
            if error.line is None:
                raise
            if os.path.isfile(copy):
                return [copy]
            is_awaited = _PLACEHOLDER.search(Document.read(file).texts[error.line - 1])
            message = f"not checked: {error.message}"
            severity: Severity = "info" if is_awaited else "error"
            self._unfilled.append(Finding(_SYNTAX, severity, message, file, error.line))
            return []
        self._generated[copy] = file
        return [document]

    def _named(self, path: str) -> str:
        return self._generated.get(path, path)

    def _source_findings(self, source: Source, paths: Collection[str]) -> Iterator[Finding]:
        is_whole = source in self._whole
        given = set(map(os.path.normpath, paths))
        for path, package, cause in effect.unread_files(source):
            if (is_whole or path in given) and self._runs(_UNREAD, source, package):
                yield Finding(_UNREAD, "warning", cause, path, None)
        for package in headers.packages_without_file(source) if is_whole else ():
            if self._runs(_NO_FILE, source, package):
                message = f"{package} looks like a library package; 'symtool init' gives it a file"
                yield Finding(_NO_FILE, "info", message, source.path("control"), None)
        if self._runs(STALE_ACCEPTANCE, source, None):
            yield from stale_acceptances(source, self._settings_of(source))

    def _runs(self, check: str, source: Source | None, package: str | None) -> bool:
        """Whether a check runs for a package. Selecting it by name overrules the settings."""
        ignored = self._settings_of(source).of(package).ignore_checks if source else ()
        is_wanted = check in self._selected or check not in ignored
        return is_wanted and any(check == enabled.name for enabled in self._checks)

    def _settings_of(self, source: Source) -> Settings:
        if source not in self._settings:
            self._settings[source] = read_settings(source)
            require_known_checks(self._settings[source], [check.name for check in CHECKS])
        return self._settings[source]

    def _source_of(self, path: str) -> Source | None:
        source = Source.around(path)
        return self._sources.setdefault(source.debian, source) if source else None

    def _roots_of(self, path: str) -> Iterable[str]:
        """Return the files to check for `path`: those that include it, or else itself."""
        source = self._source_of(path)
        includers = source.includers.get(os.path.realpath(path), []) if source else []
        name = TemplateName.of(path.removesuffix(generated.SUFFIX))
        is_own = source and name and name.is_template and name.package in ("", *source.packages)
        return [path] if is_own or not includers else includers
