"""What the log says when one snapshot follows another."""

import json
import logging

from kernelglass.registry.protection import shows_more
from kernelglass.registry.snapshot import ModelState, Snapshot, VersionState

logger = logging.getLogger("kernelglass")


def log_changes(before: Snapshot, after: Snapshot) -> None:
    for note in sorted({*after.passed_over} - {*before.passed_over}):
        logger.warning("%s", note)
    for name in before.models.keys() - after.models.keys():
        logger.info('Model "%s" was removed.', name)
    for name, model in after.models.items():
        earlier = before.models.get(name) or ModelState({}, model.default_version, model.settings)
        for note in sorted({*model.notes} - {*earlier.notes}):
            logger.warning("%s", note)
        if shows_more(model.settings, earlier.settings):
            now = map(json.dumps, (model.settings.explain, model.settings.redact))
            logger.warning('Model "%s" now hides less: explain = %s, redact = %s.', name, *now)
        for number, found in model.versions.items():
            _log_version(f'Version {number} of model "{name}"', earlier.versions.get(number, VersionState()), found)


def _log_version(subject: str, earlier: VersionState, found: VersionState) -> None:
    if (found.compiled, found.error) != (earlier.compiled, earlier.error):
        if found.error:
            verdict = "keeps serving as it was" if found.compiled else "failed to load"
            logger.warning("%s %s. %s", subject, verdict, found.error)
        elif found.compiled:
            logger.info("%s is ready (%s).", subject, found.compiled.digest)
    if found.waiting and found.waiting != earlier.waiting:
        logger.warning("%s is waiting: %s", subject, found.waiting)
    for note in sorted({*found.notes} - {*earlier.notes}):
        logger.warning("%s: %s", subject, note)
