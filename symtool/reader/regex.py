"""(regex) patterns. They are Perl's, so Perl runs them, in a process that can be stopped."""

import signal
from collections.abc import Iterator, Sequence

from symtool.reader.entry import Entry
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
while (my ($list, $source) = splice @input, 0, 2) {
    alarm $seconds;
    my $subjects = $lists[$list];
    my $answer = eval {
        my $regex = qr/$source/;
        join ' ', '=', grep { $subjects->[$_] =~ $regex } 0 .. $#$subjects;
    };
    print $answer // '!' . $@ =~ s/\n/ /gr, "\n";
}
"""

# An entry, its regex, and which list of subjects it is tried on.
Query = tuple[Entry, str, int]


def search(queries: Sequence[Query], lists: Sequence[Sequence[str]]) -> list[list[int]]:
    """For each query, the positions of the subjects that it matches."""
    hits = []
    for (entry, _, _), answer in zip(queries, _answers(queries, lists), strict=True):
        if answer.startswith("!"):
            raise SymtoolError(_explain(entry, answer), entry.place.file, entry.place.line)
        hits.append([int(position) for position in answer.split()[1:]])
    return hits


def invalid(entries: Sequence[Entry]) -> Iterator[tuple[Entry, str]]:
    """The entries whose regex does not compile, each with the cause."""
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
    for _, source, position in queries:
        lines += [str(position), source]
    data = encode("\n".join(lines) + "\n")
    done = programs.run(["/usr/bin/perl", "-e", _PROGRAM], data, confined=True)
    answers = decode(done.stdout).split("\n")[:-1]
    if len(answers) < len(queries):
        entry = queries[len(answers)][0]
        timed_out = done.returncode == -signal.SIGALRM
        cause = f"ran for over {seconds} seconds" if timed_out else "stopped Perl"
        message = f"the regex {excerpt(entry.name)} {cause}; simplify it"
        raise SymtoolError(message, entry.place.file, entry.place.line)
    return answers


def _explain(entry: Entry, answer: str) -> str:
    cause = answer[1:].partition(" in regex")[0].partition(" at -e line")[0]
    return f"invalid regex {excerpt(entry.name)}: {cause}"
