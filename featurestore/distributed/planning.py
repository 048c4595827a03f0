"""Say how a cluster will split each definition, without starting one."""

from dataclasses import dataclass

from featurestore.distributed.dealing import readable_sources, ways_of_feature
from featurestore.distributed.rows import plan_rows
from featurestore.distributed.sources import SpreadSources
from featurestore.engine.compiled import Compiled, CompiledDataset, CompiledFeature, CompiledSource
from featurestore.errors import listed


@dataclass(frozen=True)
class TaskPlan:
    dataset: str
    name: str
    tasks: str
    """"broadcast", "split anywhere", "split by key" or "one task"."""
    keys: list[str]
    """Of these, the one with the most values is used."""
    because: str
    """Why it cannot be split."""
    when_large: str = ""
    """Why it could not be, if its sources were too large to broadcast."""

    def __str__(self) -> str:
        if self.because or self.when_large:
            now = (
                f"{self.tasks}, but one task if its sources grow too large to broadcast"
                if self.when_large
                else self.tasks
            )
            return f"{now}, because {self.because or self.when_large}"
        return f"split by {' or '.join(listed([key]) for key in self.keys)}" if self.keys else self.tasks


def plan_tasks(sources: SpreadSources, dataset: CompiledDataset) -> list[TaskPlan]:
    return [_plan(sources, dataset, compiled) for compiled in dataset.lineage()]


def _plan(sources: SpreadSources, dataset: CompiledDataset, compiled: Compiled) -> TaskPlan:
    when_large = ""
    if isinstance(compiled, CompiledFeature):
        ways = ways_of_feature(compiled, readable_sources(compiled, sources.is_large))
        if ways.dealings:
            when_large = ways_of_feature(compiled, readable_sources(compiled, lambda _: True)).because
    elif not isinstance(compiled, CompiledSource):
        ways = plan_rows(dataset, sources).ways
    elif sources.is_large(compiled):
        ways = sources.plan(compiled).ways
    else:
        return TaskPlan(dataset.name, compiled.name, "broadcast", [], "")
    keys = list(dict.fromkeys(key for dealing in ways.dealings if (key := next(iter(dealing.values()), ""))))
    splits = any(ways.dealings) or (ways.dealings and isinstance(compiled, CompiledFeature))
    tasks = "split by key" if keys else "split anywhere" if splits else "one task"
    return TaskPlan(dataset.name, compiled.name, tasks, keys, ways.because, when_large)
