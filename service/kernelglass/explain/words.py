"""Which of a model's words an instance's texts have, and where. A word that a text lacks can count as well."""

from collections.abc import Iterator
from itertools import islice

from kernelglass.explain.examples import Entry
from kernelglass.explain.players import word_of
from kernelglass.explain.request import Request
from kernelglass.inputs.steps.text_places import Place, places

MOST_PLACES = 3000  # in one text
_MOST_CHARACTERS = 20_000


class Words:
    """Redacted texts are left out, since a known word is one that the training texts had."""

    def __init__(self, request: Request) -> None:
        self._request = request
        shown = (each for each in request.model.vocabularies if each.feature not in request.hidden)
        self._vocabularies = {each.feature: each for each in shown}
        counts = request.batch.term_counts  # left there by the answer
        self._counts = {name: [counts[step] for step in each.steps] for name, each in self._vocabularies.items()}

    def mark(self, row: int, explanation: Entry) -> None:
        """Says of each word that the explanation names whether it is absent, and adds `texts` if they are wanted."""
        if not self._vocabularies:
            if self._request.wants("words"):
                self._request.unavailable_for(row, "words: this model has no text feature, or only redacted ones.")
                explanation["texts"] = None
            return
        present = {name: self._present(name, row) for name in self._vocabularies}
        keys: dict[tuple[str, str], set[str]] = {}

        def is_absent(feature: str, word: str | None) -> bool:
            return feature in present and word not in present[feature] and word in self._vocabularies[feature].words

        def absent_among(values: dict[str, float]) -> list[str]:
            found = {key: word for key in values if (word := word_of(key, self._request.model, present))}
            for key, word in found.items():
                keys.setdefault(word, set()).add(key)
            return [key for key, word in found.items() if is_absent(*word)]

        for part in _parts_of(explanation):
            if (found := part.get("attributions")) and (absent := absent_among(found["values"])):
                found["absent"] = absent
            if absent := absent_among(part.get("distance_by_feature") or {}):
                part["absent"] = absent
            for each in part.get("contributions", ()):
                if "word" in each and is_absent(each["features"][0], each["word"]):
                    each["absent"] = True
            for step in part.get("path") or ():
                if is_absent(step["feature"], step.get("column")):
                    step["absent"] = True
        if unknown := [name for name, words in present.items() if not words]:
            explanation["no_known_words"] = unknown
        if self._request.wants("words"):
            explanation["texts"] = [self._located(name, row, words, keys) for name, words in present.items()]

    def _present(self, name: str, row: int) -> set[str]:
        vocabulary = self._vocabularies[name]
        return vocabulary.words.intersection(
            step.terms[column]
            for step, counts in zip(vocabulary.steps, self._counts[name], strict=True)
            for column in counts.indices[counts.indptr[row] : counts.indptr[row + 1]].tolist()
        )

    def _located(self, name: str, row: int, present: set[str], keys: dict[tuple[str, str], set[str]]) -> Entry:
        vocabulary, batch = self._vocabularies[name], self._request.batch
        text = batch.texts[int(batch.values[row, vocabulary.position])]
        up_to, found = min(len(text), _MOST_CHARACTERS), set[Place]()
        for step in vocabulary.steps:
            known = (place for place in places(step, text[:up_to]) if place.term in present)
            found.update(islice(known, MOST_PLACES + 1))
        ordered = sorted(found)
        if len(ordered) > MOST_PLACES:
            up_to = ordered[MOST_PLACES].start
        spans: dict[str, list[list[int]]] = {}
        for start, end, word in ordered[:MOST_PLACES]:
            if end < up_to or up_to == len(text):  # a word that the cut runs through may look like another
                spans.setdefault(word, []).append([start, end])
        words = [{"word": word, "keys": sorted(keys.get((name, word), ())), "spans": at} for word, at in spans.items()]
        return {"feature": name, "words": words, "up_to": up_to}


def _parts_of(explanation: Entry) -> Iterator[Entry]:
    yield explanation
    for name in ("decisions", "sums", "trees", "neighbors"):
        yield from explanation.get(name) or ()
