"""What the expiry of some days can touch: their rows, and all that have a file or a name in common with those."""

from collections.abc import Collection
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from netlift.erase.survey import draws_of, stored_sessions
from netlift.facts.matching import Matching
from netlift.facts.scope import Scope
from netlift.ingest.layouts import INDEX
from netlift.ingest.related import Related
from netlift.lake.parts import Parts
from netlift.lake.run import Run
from netlift.lake.tables import DAY


class Reach:
    """Make and use it under the lake's lock."""

    def __init__(self, run: Run, days: Collection[date]) -> None:
        index, scope, is_due = Parts(run.lake, INDEX), Scope(run.lake), pc.field("day").isin(pa.array(days, DAY))
        related, rows = Related(index), index.take(is_due, index.having("days", is_due))
        while rows.num_rows:
            rows = related.take(rows, rows["path"])
        scope.add(days)
        if scope.is_whole:
            scope.expired.take_all()
        self.sessions = stored_sessions(ds.dataset(index.taken))
        self.matching = Matching(run.lake, run.settings, scope.rows())
        self.draws = draws_of(self.matching)
        self.expired_draws = scope.expired
        """Those that it can touch are `taken`."""
