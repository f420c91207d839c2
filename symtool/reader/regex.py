"""Matches (regex) patterns. Perl defines them, so it runs them, in a process with a time limit."""

import signal
from collections.abc import Iterator, Sequence
from functools import lru_cache

from symtool.reader.entry import TemplateEntry
from symtool.system import limits, programs
from symtool.system.errors import SymtoolError
from symtool.system.text import decode, encode, excerpt

# Reads lists of subjects, then patterns; answers each pattern on one line. Patterns arrive as
# data, and Perl refuses to run code blocks in those. The alarm kills it on a runaway match.
_PROGRAM = r"""
binmode STDIN; binmode STDOUT; $| = 1; $SIG{__WARN__} = sub {};
chomp(my @input = <STDIN>);
my $seconds = shift @input;
my @lists = map { [splice @input, 0, shift @input] } 1 .. shift @input;
while (my ($list, $source, $among) = splice @input, 0, 3) {
    alarm $seconds;
    my $subjects = $lists[$list];
    my $answer = eval {
        my $regex = qr/$source/;
        my @tried = $among eq '*' ? 0 .. $#$subjects : split ' ', $among;
        join ' ', '=', grep { $subjects->[$_] =~ $regex } @tried;
    };
    print $answer // '!' . $@ =~ s/\n/ /gr, "\n";
}
"""

# With fewer regexes, trying each on every name is quicker than indexing the names.
_MANY = 100

# An entry, its regex, and which list of subjects it is tried on.
Query = tuple[TemplateEntry, str, int]


def search(queries: Sequence[Query], lists: Sequence[Sequence[str]]) -> list[list[int]]:
    """Return for each query the positions of the subjects that it matches."""
    hits = []
    for (entry, _, _), answer in zip(queries, _answers(queries, lists), strict=True):
        if answer.startswith("!"):
            raise SymtoolError(_explain(entry, answer), entry.place.file, entry.place.line)
        hits.append([int(position) for position in answer.split()[1:]])
    return hits


def invalid(entries: Sequence[TemplateEntry]) -> Iterator[tuple[TemplateEntry, str]]:
    """Yield the entries whose regex does not compile, each with the cause."""
    answers = _answers([(entry, entry.name, 0) for entry in entries], [[]])
    for entry, answer in zip(entries, answers, strict=True):
        if answer.startswith("!"):
            yield entry, _explain(entry, answer)


def _answers(queries: Sequence[Query], lists: Sequence[Sequence[str]]) -> list[str]:
    if not queries:
        return []
    seconds = limits.REGEX_SECONDS * (1 + max(map(len, lists)) // 50_000)
    lines = [str(seconds), str(len(lists))]
    for subjects in lists:
        lines += [str(len(subjects)), *subjects]
    for (_, source, position), among in zip(queries, _narrowed(queries, lists), strict=True):
        lines += [str(position), source, "*" if among is None else " ".join(map(str, among))]
    answers, status = _ask_perl(encode("\n".join(lines) + "\n"))
    if len(answers) < len(queries):
        _ask_perl.cache_clear()
        entry = queries[len(answers)][0]
        timed_out = status == -signal.SIGALRM
        cause = f"ran for over {seconds} seconds" if timed_out else "stopped Perl"
        message = f"the regex {excerpt(entry.name)} {cause}; simplify it"
        raise SymtoolError(message, entry.place.file, entry.place.line)
    return answers


@lru_cache(maxsize=4)
def _ask_perl(data: bytes) -> tuple[list[str], int]:
    """Return Perl's answers and exit status. They are cached, as later steps ask the same."""
    done = programs.run(["/usr/bin/perl", "-e", _PROGRAM], data, confined=True)
    return decode(done.stdout).split("\n")[:-1], done.returncode


def _narrowed(queries: Sequence[Query], lists: Sequence[Sequence[str]]) -> list[list[int] | None]:
    if len(queries) < _MANY or not any(lists):
        return [None] * len(queries)
    # Few files need it, and importing it would slow every start of the drop-in.
    from symtool.reader.literals import candidates

    by_list = []
    for position, subjects in enumerate(lists):
        regexes = [source for _, source, tried_on in queries if tried_on == position]
        by_list.append(iter(candidates(regexes, subjects)))
    return [next(by_list[position]) for _, _, position in queries]


def _explain(entry: TemplateEntry, answer: str) -> str:
    cause = answer[1:].partition(" in regex")[0].partition(" at -e line")[0]
    return f"invalid regex {excerpt(entry.name)}: {cause}"
