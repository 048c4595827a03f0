"""Sources in pieces. The driver checks a small one itself, and every task reads it whole."""

import datetime as dt
from collections.abc import Callable, Iterable, Mapping

from featurestore.cluster.tasks import Cluster, Task
from featurestore.definitions.definition import RAW, REFS
from featurestore.definitions.sql import quoted, to_sql
from featurestore.distributed.dealing import Readable, hash_sql, sources_of
from featurestore.distributed.pieces import Deal, Piece, all_of, piles_for, regrouped, store, store_query, united
from featurestore.distributed.queries import QueryPlan, Spread, dealing_for, plan_query, run_query, shares
from featurestore.engine.compiled import Compiled, CompiledSource
from featurestore.engine.sources import Regrouping, Sources, is_cheap_to_read, readable_sql, rewound_sql
from featurestore.inputs.reading import InputTable
from featurestore.storage.database import Database, blamed_on, no_rows


class SpreadSources(Sources):
    """As the driver sees them."""

    def __init__(self, database: Database, cluster: Cluster) -> None:
        super().__init__(database)
        self.cluster = cluster

    def is_large(self, source: CompiledSource) -> bool:
        return any(map(self._is_large, source.inputs.values()))

    def _is_large(self, table: InputTable) -> bool:
        return table.rows > self.cluster.settings.broadcast_rows

    def plan(self, source: CompiledSource) -> QueryPlan:
        tables = {f"{RAW}.{name}": Readable(own.schema, self._is_large(own)) for name, own in source.inputs.items()}
        return self.once(("plan", source), lambda: plan_query(source, tables))

    def size(self, source: CompiledSource) -> int:
        """For a large source it may count rows that a filter drops."""
        return (
            sum(piece.rows for piece in self.spread(source).pieces) if self.is_large(source) else super().size(source)
        )

    def ask[Answer](
        self,
        source: CompiledSource,
        through: dt.date | None,
        question: Callable[[Database, str], Answer],
        regrouping: Regrouping | None = None,
    ) -> list[Answer]:
        if not self.is_large(source):
            return super().ask(source, through, question, regrouping)
        pieces = [own.seen_as(rewound_sql(source.table, own.sql, through)) for own in self.spread(source).pieces]
        if regrouping and source.has_collation:
            pieces, regrouping = [(whole := united(pieces)).seen_as(regrouping.rows(whole.sql))], None
        if regrouping is None:
            blamed = source.path

            def answer(task: Task, piece: Piece) -> Answer:
                with blamed_on(blamed):
                    return question(task.database, piece.opened(task.database))

            return self.cluster.run(answer, pieces)
        pieces = [own.seen_as(regrouping.rows(own.sql)) for own in pieces]
        schema = self.database.describe(f"from {regrouping.rows(no_rows(source.table.schema))}")
        piles = piles_for(self.cluster, pieces, schema)
        deal = Deal(source.name, pieces, hash_sql(regrouping.by, piles), source.path, schema)
        return regrouped(self.cluster, deal, piles, lambda task, rows: question(task.database, rows))

    def read_by(self, readers: Iterable[Compiled]) -> dict[str, Spread]:
        return {f"{REFS}.{source.name}": self.spread(source) for reader in readers for source in sources_of(reader)}

    def spread(self, source: CompiledSource) -> Spread:
        return self.once(("spread", source), lambda: Spread(source.table.schema, self._pieces(source), source.path))

    def _pieces(self, source: CompiledSource) -> list[Piece]:
        if not (self.is_large(source) or source.has_collation or is_cheap_to_read(source)):
            with blamed_on(source.path):
                here = Task(self.database, self.cluster.setup)
                return store_query(here, f"from {self.relation(source)}", source.table.schema)
        tables = {
            f"{RAW}.{name}": Spread(own.schema, self._input_pieces(own), source.path)
            for name, own in source.inputs.items()
        }
        plan = self.plan(source)
        dealing = dealing_for(self.cluster, plan.ways, tables)
        # What is stored loses its collation.
        if source.has_collation or (is_cheap_to_read(source) and not any(dealing.values())):
            return [_unevaluated(source, share) for share in shares(dealing, tables)]
        # Versions of a key, and equal rows, have to meet in one task first.
        together = source.table.key if source.table.revised else source.outputs.names if plan.repeats else ()
        together = together if dealing else ()

        def evaluate(task: Task, relations: dict[str, str]) -> list[Piece]:
            rows = to_sql(source.query, relations)
            if together:
                return store_query(task, rows, source.outputs)
            return store_query(task, readable_sql(source, f"({rows})"), source.table.schema)

        def finish(task: Task, rows: str) -> list[Piece]:
            return store_query(task, readable_sql(source, plan.finished(rows)), source.table.schema)

        pieces = all_of(run_query(self.cluster, source.path, dealing, tables, evaluate, None))
        if not together:
            return pieces
        piles = piles_for(self.cluster, pieces, source.outputs)
        deal = Deal(source.name, pieces, hash_sql(quoted(together), piles), source.path, source.outputs)
        return all_of(regrouped(self.cluster, deal, piles, finish))

    def _input_pieces(self, table: InputTable) -> list[Piece]:
        size = self.cluster.settings.rows_per_task
        if table.files:
            slices = table.files.slices(self.database, size)
            return [Piece(table.over(rows, before), count) for rows, before, count in slices]
        starts = range(0, max(table.rows, 1), size)
        stored = {start: store(table.frame.slice(start, size), self.cluster.setup.scratch) for start in starts}
        return [piece.seen_as(table.over(piece.sql, start)) for start, piece in stored.items()]


def _unevaluated(source: CompiledSource, inputs: Mapping[str, Piece]) -> Piece:
    rows = to_sql(source.query, {name: piece.sql for name, piece in inputs.items()})
    files = tuple(file for piece in inputs.values() for file in piece.files)
    return Piece(f"({readable_sql(source, f'({rows})')})", sum(piece.rows for piece in inputs.values()), files)
