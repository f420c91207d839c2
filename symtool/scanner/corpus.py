"""One library's types, as abidw describes them."""

from xml.etree.ElementTree import Element

_ALIASES = ("typedef-decl", "qualified-type-def")
POINTERS = ("pointer-type-def", "reference-type-def")
RECORDS = {"class-decl": "struct", "union-decl": "union"}
SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".C")
LONGEST_ALIAS_CHAIN = 200
_DEEPEST_INHERITANCE = 32


class Corpus:
    """One library's types, and the declaration behind each symbol."""

    def __init__(self, root: Element) -> None:
        self._types: dict[str, Element] = {}
        self.declarations: dict[str, Element] = {}
        for element in root.iter():
            # libabigail repeats a class to add members to it; the first has its layout.
            if (key := element.get("id")) and (key not in self._types or self._is_stub(key)):
                self._types[key] = element
            if symbol := element.get("elf-symbol-id"):
                self.declarations.setdefault(_export_name(symbol), element)
        for listed in root.iter("elf-symbol"):
            main = f"{listed.get('name')}@{listed.get('version') or 'Base'}"
            names = [main, *map(_export_name, filter(None, listed.get("alias", "").split(",")))]
            if declaration := [self.declarations[n] for n in names if n in self.declarations]:
                for name in names:
                    self.declarations.setdefault(name, declaration[0])
        # Types that a header names, through a typedef, without showing their members.
        self.named_in_headers = {
            self.resolve(alias)
            for alias in root.iter("typedef-decl")
            if not alias.get("filepath", ".c").endswith(SOURCE_SUFFIXES)
        }

    def resolve(self, holder: Element | None) -> Element:
        """The type of a parameter, member or pointer, past typedefs and qualifiers."""
        found = holder
        for _ in range(LONGEST_ALIAS_CHAIN):
            found = self._types.get(found.get("type-id", "")) if found is not None else None
            if found is None or found.tag not in _ALIASES:
                break
        return _VOID if found is None else found

    def describe(self, element: Element, depth: int = 0) -> str:
        if element.tag in (*POINTERS, "array-type-def") and depth < 8:
            target = self.describe(self.resolve(element), depth + 1)
            lengths = "".join(f"[{r.get('length')}]" for r in element.findall("subrange"))
            return target + (lengths or (" *" if element.tag == POINTERS[0] else " &"))
        keyword = {**RECORDS, "enum-decl": "enum", "function-type": "a function"}.get(element.tag)
        name = element.get("name", "") if element.get("is-anonymous") != "yes" else "(unnamed)"
        if element.tag == "class-decl" and element.get("is-struct") != "yes":
            keyword = "class"
        return f"{keyword or ''} {name}".strip()

    def members(self, record: Element, depth: int = 0) -> dict[str, tuple[int, Element]]:
        """With the inherited ones, since moving a member into a base class changes no layout."""
        found = []
        for base in record.findall("base-class") if depth < _DEEPEST_INHERITANCE else ():
            inherited = self.members(self.resolve(base), depth + 1).values()
            found += [(offset_of(base) + offset, variable) for offset, variable in inherited]
        for member in record.findall("data-member"):
            if member.get("static") != "yes":
                found += [(offset_of(member), variable) for variable in member.findall("var-decl")]
        members: dict[str, tuple[int, Element]] = {}
        for offset, variable in found:
            name = variable.get("name", "")
            members[name if name and name not in members else f"at bit {offset}"] = offset, variable
        return members

    def _is_stub(self, key: str) -> bool:
        return self._types[key].get("is-declaration-only") == "yes"


_VOID = Element("type-decl", name="void")


def offset_of(member: Element) -> int:
    return int(member.get("layout-offset-in-bits", 0))


def _export_name(symbol_id: str) -> str:
    return symbol_id.replace("@@", "@") if "@" in symbol_id else f"{symbol_id}@Base"
