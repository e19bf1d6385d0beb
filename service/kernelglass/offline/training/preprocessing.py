"""The steps from a table's columns to model space."""

from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from kernelglass.core.arrays import Matrix
from kernelglass.core.quoting import listed
from kernelglass.errors import InvalidInputError
from kernelglass.offline.training.dataset import Sample
from kernelglass.offline.training.recipe import Recipe
from kernelglass.offline.training.trainers import trainer_of

MOST_DENSE_TERMS = 2_000
_MOST_SPARSE_TERMS = 50_000


def needs_dense(recipe: Recipe) -> bool:
    """scikit-learn has no sparse form of these measures."""
    return recipe.kernel == "chi2" or recipe.p not in (None, 1, 2)


def fit_preprocessing(recipe: Recipe, sample: Sample) -> tuple[ColumnTransformer, Matrix]:
    """The fitted steps, and the sample in model space."""
    numbers, categories, texts = (
        [name for name, kind in sample.types.items() if kind == wanted] for wanted in ("number", "category", "text")
    )
    dense = needs_dense(recipe)
    terms = MOST_DENSE_TERMS if dense else _MOST_SPARSE_TERMS
    own_steps = getattr(trainer_of(recipe.kind), "number_steps", None)
    shapers = own_steps(recipe, sample, numbers) if own_steps and numbers else _scalers(recipe)
    branches: list[tuple[str, Any, Any]] = [
        ("numbers", make_pipeline(_imputer("median"), *shapers), numbers),
        ("categories", make_pipeline(_imputer("most_frequent"), OneHotEncoder(handle_unknown="ignore")), categories),
    ]
    branches += [(f"text{n}", TfidfVectorizer(max_features=terms), name) for n, name in enumerate(texts)]
    steps = ColumnTransformer(branches, sparse_threshold=0 if dense else 0.3)
    try:
        return steps, steps.fit_transform(sample.frame)
    except ValueError as error:
        if "empty vocabulary" not in str(error):
            raise
        raise InvalidInputError(
            f"a text column ({listed(texts)}) has too few words of two letters or more to learn from. "
            "Give --drop COL or --type COL=category."
        ) from None


def _imputer(strategy: str) -> SimpleImputer:
    return SimpleImputer(strategy=strategy, keep_empty_features=True)  # a column may be empty within one fold


def _scalers(recipe: Recipe) -> list[Any]:
    if not recipe.scales:
        return []
    if recipe.kernel == "chi2":  # it takes no negative value, and a later instance may lie below every training row
        return [MinMaxScaler(clip=True)]
    # Novelty detection parts the rows from the origin, which kernels of dot products cannot do if it lies among them.
    around_origin = recipe.task != "novelty" or recipe.kernel_name in ("rbf", "laplacian")
    return [StandardScaler(with_mean=around_origin)]
