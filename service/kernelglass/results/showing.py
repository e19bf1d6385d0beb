"""What results do beside holding fields. Views and frames are imported on first use, so a client starts fast."""

from dataclasses import fields
from typing import Any, Literal, TypeVar, cast

import yaml

from kernelglass.core.decoding import typed, untyped
from kernelglass.core.quoting import clipped, listed, quoted

SHOWN_IN_FULL = 3  # instances, in a notebook
_LONGEST_SUMMARY = 400


class Shown:
    """The base of replies and explanations. Their dataclasses' own `repr` would run to pages."""

    def __init_subclass__(cls) -> None:
        setattr(cls, "__repr__", cls.__repr__)  # noqa: B010  (a dataclass keeps only a repr that is in its own body)

    def to_dict(self) -> dict[str, Any]:
        """A copy as the server sends it in JSON."""
        return untyped(self)


class ShownExplanation(Shown):
    # Its reply's kind, classes and warnings, and its row there.
    _among = cast(tuple[dict[str, Any], int], ({}, 0))
    _instance = cast(Any, None)

    def __repr__(self: Any) -> str:
        given = [field.name for field in fields(self) if getattr(self, field.name) is not None]
        others = ", ".join(name for name in given if name not in ("prediction", "summary"))
        summary = clipped(self.summary, _LONGEST_SUMMARY)
        return f"<{type(self).__name__} of {quoted(self.prediction)}: {summary!r}, with {others}>"

    def _repr_html_(self) -> str:
        from kernelglass.results.views.notebook import explanation_html

        return explanation_html(self)


class ShownReply(Shown):
    _index = cast(Any, None)

    def __repr__(self: Any) -> str:
        explanations = getattr(self, "explanations", None)
        answers = self.predictions if explanations is None else [each.prediction for each in explanations]
        parts = [f"{len(answers):,} prediction{'s' * (len(answers) != 1)}: {listed(answers, 5)}"]
        if explanations and len(explanations) == 1:
            parts.append(repr(clipped(explanations[0].summary, _LONGEST_SUMMARY)))
        if codes := dict.fromkeys(warning.code for warning in self.warnings):
            parts.append(f"warnings: {', '.join(codes)}")
        return f"<{type(self).__name__} of {self.model!r}, version {self.version}; {'; '.join(parts)}>"

    def to_frame(self, what: Literal["predictions", "reasons", "examples"] = "predictions") -> Any:
        """A pandas data frame, indexed by your ids, or else like the frame that you passed, or else by position.

        Args:
            what: "predictions" gives a row for each instance. "reasons" gives one for each reason, and needs
                `include=["reasons"]`. "examples" gives one for each training example that is listed.
        """
        from kernelglass.results.frames import frame

        return frame(self, what, self._index)

    def _repr_html_(self) -> str:
        from kernelglass.results.views.notebook import reply_html

        return reply_html(self)


Result = TypeVar("Result", bound=ShownReply)


def result_of(kind: type[Result], reply: dict[str, Any], instances: Any) -> Result:
    """It keeps what no reply repeats: a pandas frame's index, and the values of the instances that a notebook shows."""
    result = typed(kind, reply)
    explanations = getattr(result, "explanations", ())[:SHOWN_IN_FULL]
    if hasattr(instances, "iloc") and instances.ndim == 2:
        result._index = instances.index
        rows = instances.head(SHOWN_IN_FULL).to_numpy(dtype=object, na_value=None) if explanations else ()
        instances = [dict(zip(map(str, instances.columns), row, strict=True)) for row in rows]
    if explanations and isinstance(instances, dict | list):
        for each, own in zip(explanations, [instances] if isinstance(instances, dict) else instances, strict=False):
            each._instance = dict(own) if isinstance(own, dict) else None
    return result


class ShownCard(dict[str, Any]):
    """A model's card: a dictionary that a notebook shows as tables."""

    def _repr_html_(self) -> str:
        from kernelglass.results.views.notebook import card_html

        return card_html(self)


for _dumper in (yaml.SafeDumper, yaml.Dumper):  # they go by the exact type
    _dumper.add_representer(ShownCard, _dumper.represent_dict)
