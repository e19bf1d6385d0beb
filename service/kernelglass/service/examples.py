"""The use case of listing a model's examples, all or only the doubtful ones."""

import re
import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from functools import partial

import numpy as np

from kernelglass.core.caller import OWNER, Caller
from kernelglass.core.context import CONTEXT
from kernelglass.core.quoting import quoted
from kernelglass.core.settings import Settings
from kernelglass.core.where import Where
from kernelglass.errors import DigestMismatchError, ExplanationsOffError, Fault, InvalidInputError, TooLargeError
from kernelglass.examples import doubtful as doubting
from kernelglass.examples.editing import why_not_editable
from kernelglass.examples.entries import doubtful_entries, entries
from kernelglass.examples.listing import Listing, all_examples
from kernelglass.explain.examples import Entry, values_each
from kernelglass.model import Model
from kernelglass.registry import Served
from kernelglass.service.budgets.admission import is_heavy
from kernelglass.service.budgets.limits import enforce_reply_limit
from kernelglass.service.filtering import allowed_rows, filtered
from kernelglass.service.inference import Inference, Reply, hidden_features, hidden_metadata

MOST_ON_A_PAGE = 1000
_VALUES_ON_A_PAGE = 2**18
_MEMORY_A_VALUE = 64
_KEPT_LISTINGS = 8
_CURSOR = re.compile(r"(?P<version>[0-9]{1,18})-(?P<digest>[0-9a-f]{12})-(?P<start>[0-9]{1,18})")


def examples(
    served: Served, *, id: int | str | None = None, where: Where | None = None, doubtful: bool = False
) -> Iterator[Entry]:
    """All at once and without the service's limits, for Python and the command line."""
    _check(served, OWNER, id, doubtful)
    if _matches_nothing(served, OWNER, where):
        return iter(())
    served = filtered(served, OWNER, where)
    listing = _with_id(served.model, _find(served.model, doubtful), id)
    size = _page_size(served.model, MOST_ON_A_PAGE)
    pages = (listing[start : start + size] for start in range(0, len(listing), size))
    return (entry for page in pages for entry in _shown(served, page, doubtful))


def _check(served: Served, caller: Caller, own_id: int | str | None, doubtful: bool) -> None:
    caller.require("examples")
    model = served.model
    if not served.settings.explain:
        raise ExplanationsOffError(f"explanations are turned off for {quoted(served.name)}, so it shows no examples.")
    if doubtful and (reason := doubting.why_no_doubts(model)):
        raise InvalidInputError([Fault(None, "doubtful", reason)])
    if own_id is not None and not _shows_ids(served):
        message = "this model's examples have no ids, or they are redacted. Give ids when you train or import it."
        raise InvalidInputError([Fault(None, "id", message)])


def _shows_ids(served: Served) -> bool:
    model = served.model
    hides_all = set(model.feature_names) <= set(hidden_features(served))
    has_ids = model.training is not None and model.training.ids is not None
    return has_ids and (model.task_type.answers_with_rows or not hides_all)


def _matches_nothing(served: Served, caller: Caller, where: Where | None) -> bool:
    allowed = allowed_rows(served, caller, where)
    return allowed is not None and not allowed.any()


def _find(model: Model, doubtful: bool) -> Listing:
    return doubting.doubtful(model) if doubtful else all_examples(model)


def _with_id(model: Model, listing: Listing, own_id: int | str | None) -> Listing:
    """Ids are compared as text, which is all that an address can hold."""
    if own_id is None or model.training is None:
        return listing
    known = listing[listing.rows >= 0]
    return known[np.array([str(each) == str(own_id) for each in model.training.ids_of(known.rows)], dtype=bool)]


def _values_each(model: Model) -> int:
    return values_each(model, model.members[0], ("features",))


def _page_size(model: Model, limit: int) -> int:
    return max(min(limit, _VALUES_ON_A_PAGE // _values_each(model)), 1)


def _shown(served: Served, listing: Listing, doubtful: bool) -> list[Entry]:
    describe = doubtful_entries if doubtful else entries
    shown = describe(served.model, listing, hidden_features(served), hidden_metadata(served))
    served.require_intact()
    return shown


class Examples:
    """A page at a time, under the service's limits. The last few listings are kept for their further pages."""

    def __init__(self, inference: Inference, settings: Settings) -> None:
        self._inference, self._settings = inference, settings
        self._kept = OrderedDict[Hashable, Listing]()
        self._lock = threading.Lock()

    def page(
        self,
        name: str,
        *,
        id: str | None = None,
        where: Where | None = None,
        doubtful: bool = False,
        version: int | None = None,
        limit: int = 100,
        after: str | None = None,
    ) -> Reply:
        caller = CONTEXT.get().caller
        served, start = self._resume(name, version, after)
        _check(served, caller, id, doubtful)
        editable = caller.may("manage") and not why_not_editable(served.model) and _shows_ids(served)
        about = {"model": served.name, "version": served.version, "digest": served.digest, "editable": editable}
        if _matches_nothing(served, caller, where):
            return about | {"total": 0, "examples": [], "next": None}
        served = self._inference.filtered(served, where)
        model, listing = served.model, self._listing(served, repr((caller.where, where)), doubtful)
        size = _page_size(model, limit)
        values = size * _values_each(model)

        def compute() -> Reply:
            found, stop = _with_id(model, listing, id), start + size
            return about | {
                "total": len(found),
                "examples": _shown(served, found[start:stop], doubtful),
                "next": f"{served.version}-{served.digest[-12:]}-{stop}" if stop < len(found) else None,
            }

        CONTEXT.get().connection.claim_memory(values * _MEMORY_A_VALUE)
        heavy = is_heavy(0, values + (0 if id is None else len(listing)))
        reply = self._inference.admission.run(compute, heavy=heavy, kind=("examples", served.digest))
        return enforce_reply_limit(self._settings, reply, size, np.inf)

    def _resume(self, name: str, version: int | None, after: str | None) -> tuple[Served, int]:
        """All pages are of one version, whatever becomes the default meanwhile."""
        if after is None:
            return self._inference.resolve(name, version), 0
        cursor = _CURSOR.fullmatch(after)
        if cursor is None or version not in (None, int(cursor["version"])):
            raise InvalidInputError([Fault(None, "after", "expected the `next` of the page before.")])
        served = self._inference.resolve(name, int(cursor["version"]))
        if not served.digest.endswith(cursor["digest"]):
            raise DigestMismatchError(f"version {served.version} has been replaced. Start again at the first page.")
        return served, int(cursor["start"])

    def _listing(self, served: Served, filters: str, doubtful: bool) -> Listing:
        key = (served.digest, filters, doubtful)
        if (kept := self._kept.get(key)) is not None:
            return kept
        model = served.model
        stored = max(member.examples.shape[0] for member in model.members)
        work = stored * doubting.work_each(model) if doubtful else 0
        if work > self._settings.max_work:
            raise TooLargeError(
                f"Checking {stored:,} labels is past the budget for work. Run `kernelglass examples --doubtful` "
                "on the folder of models, or raise KERNELGLASS_MAX_WORK."
            )
        find = partial(_find, model, doubtful)
        heavy = is_heavy(work * model.slowness, stored)
        listing = self._inference.admission.run(find, heavy=heavy, kind=("listing", served.digest, doubtful))
        served.require_intact()
        with self._lock:
            self._kept[key] = listing
            if len(self._kept) > _KEPT_LISTINGS:
                self._kept.popitem(last=False)
        return listing
