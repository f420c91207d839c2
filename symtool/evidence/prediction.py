"""Works out, from the public headers, what a package exports on other architectures."""

from collections.abc import Callable

from symtool.evidence.collector import EvidenceCollector
from symtool.model.prediction import Prediction
from symtool.project.request import Request
from symtool.reconciler.proposals.comparison import Comparison
from symtool.system.errors import SymtoolError


class Predictor:
    def __init__(
        self,
        request: Request,
        collector: EvidenceCollector,
        on_progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self._request = request
        self._collector = collector
        self._on_progress = on_progress

    def predict(self, comparison: Comparison) -> Prediction:
        raise SymtoolError(f"no headers to predict {comparison.release.package} from")
