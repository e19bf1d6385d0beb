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
        if name not in before.models:
            logger.info('The default of model "%s" is version %d.', name, model.default_version)
        elif model.default_version != earlier.default_version:
            change = name, earlier.default_version, model.default_version
            logger.info('The default of model "%s" changed from version %d to version %d.', *change)


def _log_version(subject: str, earlier: VersionState, found: VersionState) -> None:
    if (found.digest, found.error) != (earlier.digest, earlier.error):
        if found.error:
            verdict = "keeps serving as it was" if found.digest else "failed to load"
            logger.warning("%s %s. %s", subject, verdict, found.error)
        elif found.digest:
            logger.info("%s is ready (%s).", subject, found.digest)
    if found.waiting and found.waiting != earlier.waiting:
        logger.warning("%s is waiting: %s", subject, found.waiting)
    for note in sorted({*found.notes} - {*earlier.notes}):
        logger.warning("%s: %s", subject, note)
