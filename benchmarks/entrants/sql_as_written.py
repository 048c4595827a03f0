"""The feature's own range join, on DuckDB."""

from benchmarks.definitions import history_query
from benchmarks.entrants.tuned_duckdb import write
from benchmarks.scenarios import Scenario


def history(scenario: Scenario) -> None:
    write(f"""
        with spine as (select distinct customer, issued_at as as_of from 'invoices.parquet'),
        history as ({history_query(scenario.values, "spine", "'invoices.parquet'")})
        select i.id, h.*
        from 'invoices.parquet' as i
        join history as h on h.customer = i.customer and h.as_of = i.issued_at
    """)
