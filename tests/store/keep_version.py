"""Keep a small store of today's format versions, for every later version to open: python -m tests.store.keep_version"""

import json
import shutil
import tempfile
from pathlib import Path

from featurestore import Project
from featurestore.registry import registry
from featurestore.snapshots.snapshot import FORMAT

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        project, version = Project.init(folder), len(registry.migration_files())
        table = project.build().to_pandas()
        contents = {"table": [len(table), int(table.paid_late.sum()), round(table.late_rate.sum(), 6)], "runs": []}
        if version > 1:
            contents["runs"] = [round(project.evaluate()[0].metrics["roc_auc"], 6)]
            project.promote()
            contents["scores"] = round(sum(project.score(since="2025-06-01")["prediction"].to_pylist()), 6)
        project.clean()
        Path(folder, "contents.json").write_text(json.dumps(contents))
        name = Path(__file__).with_name("versions") / f"snapshot-{FORMAT}-registry-{version}"
        print(shutil.make_archive(str(name), "zip", folder))
