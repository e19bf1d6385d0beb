"""scikit-learn's text vectorizers."""

import numpy as np
from scipy.sparse import issparse

from kernelglass.formats.records import Name
from kernelglass.formats.sklearn.columns import Column, Tracer
from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.formats.sklearn.steps.numeric import Mapped
from kernelglass.formats.sklearn.steps.stop_words import english_stop_words
from kernelglass.inputs.schema import is_plain
from kernelglass.inputs.steps import token_pattern
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.steps.scaling import Normalize
from kernelglass.inputs.steps.text import ACCENT_RULES, ANALYZERS, LONGEST_NGRAM, CountTerms, WeighTerms
from kernelglass.inputs.strings import Strings

COUNT_VECTORIZER = "sklearn.feature_extraction.text.CountVectorizer"
TFIDF_VECTORIZER = "sklearn.feature_extraction.text.TfidfVectorizer"
TEXT_VECTORIZERS = (COUNT_VECTORIZER, TFIDF_VECTORIZER)
_ROOMY_TYPES = ("int", "int32", "int64", "longlong", "uint32", "uint64", "float", "float32", "float64")
_OWN_CODE = "No code from a model file is run: use the built-in options, or prepare the text outside the model."


def count_vectorizer(vectorizer: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    if len(columns) != 1 or not (columns[0].raw and columns[0].may_miss):
        advice = "Give it one column of text as it comes, and fill gaps with an empty string outside the model."
        vectorizer.refuse("reading several columns, or one that another step has changed,", advice)
    (column,) = columns
    use = tracer.use(column)
    use.as_text, use.nullable = True, False
    vectorizer.option("input", ("content",))
    analyzer = vectorizer.option("analyzer", ANALYZERS)
    by_word = analyzer == "word"
    for name in ("preprocessor", "tokenizer") if by_word else ("preprocessor",):
        if vectorizer.get(name) is not None:
            vectorizer.refuse(f"{name}={shown(vectorizer[name])}", _OWN_CODE)
    _refuse_narrow_counts(vectorizer)
    terms = _terms(vectorizer)
    shortest, longest = _ngram_range(vectorizer, terms)
    step = CountTerms(
        feature=tracer.names[column.owner],
        terms=Strings.of(terms),
        analyzer=analyzer,
        shortest=shortest,
        longest=longest,
        lowercase=bool(vectorizer["lowercase"]),
        strip_accents=vectorizer.option("strip_accents", ACCENT_RULES),
        pattern=_pattern(vectorizer) if by_word else token_pattern.DEFAULT,
        stop_words=Strings.of(_stop_words(vectorizer, longest) if by_word else ()),
        binary=bool(vectorizer["binary"]),
    )
    return step, [Column(term, column.owner) for term in terms]


def _refuse_narrow_counts(vectorizer: Fitted) -> None:
    """Counts wrap around in them."""
    kind = vectorizer["dtype"]
    name = kind.name.rpartition(".")[2] if isinstance(kind, Name | np.dtype) else kind
    if not vectorizer["binary"] and not (isinstance(name, str) and name in _ROOMY_TYPES):
        vectorizer.refuse(f"dtype={shown(name)}", "Use a type of 32 or 64 bits.")


def _terms(vectorizer: Fitted) -> list[str]:
    vocabulary = vectorizer["vocabulary_"]
    vectorizer.expect(isinstance(vocabulary, dict), "vocabulary_")
    if not all(isinstance(term, str) and is_plain(term) for term in vocabulary):
        vectorizer.refuse("a term that is not valid Unicode text", "Clean the texts and fit it again.")
    vectorizer.expect(sorted(vocabulary.values()) == list(range(len(vocabulary))) and vocabulary, "vocabulary_")
    return sorted(vocabulary, key=vocabulary.__getitem__)


def _ngram_range(vectorizer: Fitted, terms: list[str]) -> tuple[int, int]:
    shortest, longest = vectorizer["ngram_range"]
    vectorizer.expect(isinstance(shortest, int) and isinstance(longest, int), "ngram_range")
    longest = min(longest, max(shortest, *map(len, terms)))  # longer ones match nothing
    if not 1 <= shortest <= longest <= LONGEST_NGRAM:
        vectorizer.refuse("this ngram_range", f"Keep it within 1 to {LONGEST_NGRAM}.")
    return shortest, longest


def _pattern(vectorizer: Fitted) -> str:
    pattern = vectorizer["token_pattern"]
    if not isinstance(pattern, str):
        vectorizer.refuse(f"token_pattern={shown(pattern)}", "Give the pattern as a string.")
    try:
        token_pattern.finder(pattern)
    except ValueError as error:
        vectorizer.refuse(f"a token_pattern that {error}", "Fit it with a simpler pattern.")
    return pattern


def _stop_words(vectorizer: Fitted, longest: int) -> list[str]:
    words = vectorizer["stop_words"]
    if isinstance(words, str):
        vectorizer.option("stop_words", ("english",))
        if longest == 1 and not vectorizer["fixed_vocabulary_"]:
            return []  # none of them got into the vocabulary, so they count for nothing as it is
        words = english_stop_words()
        if words is None:
            vectorizer.refuse(
                'stop_words="english" with n-grams or a fixed vocabulary, where scikit-learn is not installed,',
                "The file does not hold that list. Install scikit-learn, or fit with "
                "stop_words=list(ENGLISH_STOP_WORDS).",
            )
    if words is not None and not isinstance(words, list | tuple | set | frozenset | np.ndarray):
        vectorizer.refuse(f"stop_words={shown(words)}", "Give them as a list.")
    return [] if words is None else sorted(word for word in words if isinstance(word, str) and is_plain(word))


def tfidf_transformer(transformer: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    weights = None
    diagonal = transformer.get("_idf_diag")  # up to scikit-learn 1.4
    if issparse(diagonal):
        transformer.expect(diagonal.shape == (len(columns), len(columns)), "_idf_diag")
        weights = diagonal.diagonal().astype(np.float64)
    elif transformer["use_idf"]:
        weights = transformer.floats("idf_", len(columns))
    step = WeighTerms(weights, bool(transformer["sublinear_tf"]))
    norm = transformer.option("norm", ("l1", "l2", None))
    if norm is None:
        return step, tracer.as_complete_numbers(columns)
    return Chain((step, Normalize(norm))), tracer.mixed(columns, [column.name for column in columns])


def tfidf_vectorizer(vectorizer: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    count, columns = count_vectorizer(vectorizer, columns, tracer)
    weigh, columns = tfidf_transformer(vectorizer.child("tfidf", vectorizer["_tfidf"]), columns, tracer)
    return Chain((count, weigh)), columns
