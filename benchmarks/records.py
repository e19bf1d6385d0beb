"""What recording to SQLite costs a server, with wrk on loopback."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import joblib

from benchmarks.figures import Row, lead, rate
from benchmarks.http import Call, our_request, race, without_c_parser
from benchmarks.workloads import DATA, mixed_pipeline
from tests.servers import serving

BATCH_ROWS, BATCH_RATE = 256, 20_000


def run(quick: bool) -> Iterator[Row]:
    pipeline, held_out = mixed_pipeline()
    DATA.mkdir(exist_ok=True)
    # Not in the temporary folder, which may be in memory, where a commit waits for no disk.
    with tempfile.TemporaryDirectory(dir=DATA) as scratch:
        models = Path(scratch, "models")
        models.mkdir()
        for name in ("plain", "recording"):
            joblib.dump(pipeline, models / f"{name}.joblib")
        (models / "recording.toml").write_text("record = true\n")
        with serving(models, workers=2, environment=without_c_parser(Path(scratch))) as server:
            seconds = []
            for rows in held_out[:1], held_out.sample(BATCH_ROWS, replace=True, random_state=0):
                plain, recording = (Call(server, *our_request(name, rows)) for name in ("plain", "recording"))
                first, second = recording.reply()["records"], recording.reply()["records"]
                assert first != second, "Equal requests were taken for repeats, so the load would write nothing."
                seconds.append([each / len(rows) for each in race([plain, recording], pipeline.predict(rows), quick)])
    alone, together = seconds
    yield lead("Recording, pipeline, one row", "not recording", *alone, 0.6, rate)
    row = lead(f"Recording, pipeline, rows in batches of {BATCH_ROWS}", "not recording", *together, 0.5, rate)
    yield row._replace(target=f"{row.target} or {BATCH_RATE:,}/s", met=row.met or 1 / together[1] >= BATCH_RATE)
