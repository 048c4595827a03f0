"""Who is timed.

An entrant is a module with a function for each workload that it can express, and optionally an untimed `prepare`.
Each takes the scenario, reads Parquet from the current folder, and leaves Parquet there. Peers are told whether
their input is sorted, as an expert would know, and may return their rows in any order.
"""

from dataclasses import dataclass

OUTPUT = "output.parquet"
_SNAPSHOTS = ".featurestore/snapshots"


@dataclass(frozen=True)
class Entrant:
    name: str
    title: str
    module: str
    library: str
    workloads: tuple[str, ...] = ("history", "lookup")
    output: str = OUTPUT
    requirements: tuple[str, ...] = ()
    """What pip installs, for an entrant that has an environment of its own."""


API = Entrant("api", "featurestore API", "featurestore_api", "featurestore", output=_SNAPSHOTS)
CLI = Entrant("cli", "featurestore CLI", "featurestore_cli", "featurestore", output=_SNAPSHOTS)
OURS = (API, CLI)

# The first of these to finish a scenario is its reference.
PEERS = {
    peer.name: peer
    for peer in (
        # A timeline's SQL has no join to run. Written by hand, it is the tuned entrant's ASOF.
        Entrant("sql", "SQL as written", "sql_as_written", "duckdb", workloads=("history",)),
        Entrant("duckdb", "Tuned DuckDB", "tuned_duckdb", "duckdb"),
        Entrant("polars", "Tuned Polars", "tuned_polars", "polars"),
        Entrant("pandas", "pandas", "tuned_pandas", "pandas"),
        # These two look up rows that were computed beforehand. Neither aggregates as of a request's own time.
        Entrant("feast", "Feast", "feast_store", "feast", workloads=("lookup",), requirements=("feast[duckdb]",)),
        Entrant(
            "timefence", "Timefence", "timefence_build", "timefence", workloads=("lookup",), requirements=("timefence",)
        ),
        Entrant(
            "featuretools",
            "Featuretools",
            "featuretools_matrix",
            "featuretools",
            # Its Woodwork loses a frame's schema under pandas 3, and imports pkg_resources.
            requirements=("featuretools", "pandas<3", "pyarrow", "setuptools<81"),
        ),
    )
}
