"""The comment that opens a new symbols file: how to update it, and what its tags mean."""

from symtool.reader.document import Document
from symtool.reader.lines import Comment, Line, Spec
from symtool.writer.draft import Draft

_HOW_TO_UPDATE = (
    '# To update this file, build the package and run "symtool update --for-upload".',
    "# You can also edit it by hand. Its format is in deb-src-symbols(5).",
)
_TAGS_HEADING = "# Its tags mean:"
_MEANINGS = {
    "arch": "The line holds only on these architectures; ! excludes.",
    "arch-bits": "The line holds only on architectures of this word size.",
    "arch-endian": "The line holds only on architectures of this byte order.",
    "c++": "The name is demangled, as c++filt prints it.",
    "regex": "The name is a Perl regular expression.",
    "subst": "Each {type} differs by architecture. This needs\n"
    "dh-sequence-symtool or pkg-kde-tools in the build.",
    "quoted": "The name needs quotes, which dpkg reads only after a tag.",
    "optional": "The symbol may be absent. The value says why.",
    "predicted": "symtool worked out from the headers where the line holds.\n"
    "dpkg ignores it; an update from a real build removes it.",
}
_EXPLANATIONS = {
    tag: [f"#   {'' if row else tag:<13}{text}" for row, text in enumerate(meaning.split("\n"))]
    for tag, meaning in _MEANINGS.items()
}
_ALL_LINES = {*_HOW_TO_UPDATE, _TAGS_HEADING}.union(*_EXPLANATIONS.values())


def added_to_new_files(draft: Draft) -> Draft:
    """Return the draft with the comment at the top of each file that it creates."""
    created = (
        after.template.root
        for before, after in zip(draft.original, draft.served, strict=True)
        if before.template.root.stored is None and not before.template.root.texts
    )
    return draft.with_texts({root: _comment(root) + root.text for root in created if root.texts})


def includes(line: Line) -> bool:
    """Whether the line belongs to this comment, and so is about no single library."""
    return isinstance(line, Comment) and line.text in _ALL_LINES


def _comment(document: Document) -> str:
    used = {tag for line in document.lines if isinstance(line, Spec) for tag, _ in line.tags}
    explained = [text for tag, texts in _EXPLANATIONS.items() if tag in used for text in texts]
    lines = [*_HOW_TO_UPDATE, *([_TAGS_HEADING] if explained else []), *explained]
    return "".join(f"{line}\n" for line in lines)
