"""Rules about the source itself that no linter holds."""

import re
from collections import Counter

from support import ROOT, read


def test_no_two_classes_share_a_name():
    texts = map(read, ROOT.glob("symtool/**/*.py"))
    names = Counter(name for text in texts for name in re.findall(r"(?m)^class (\w+)", text))
    assert [name for name, count in names.items() if count > 1] == []
