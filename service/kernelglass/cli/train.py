"""`kernelglass train`."""

import json
import re
from contextlib import nullcontext, suppress
from dataclasses import fields
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from kernelglass.cli.flags import (
    PathParamType,
    baseline_flag,
    cost_flag,
    encoding_flag,
    index_flags,
    numbers_by_class,
    scheduler_flag,
    threshold_flags,
)
from kernelglass.cli.render.text import naming_data_file, printable, tell
from kernelglass.core.progress import progress, showing_progress
from kernelglass.core.settings import load_settings
from kernelglass.offline.training.recipe import (
    FEATURE_TYPES,
    KERNELS,
    KINDS,
    METRICS,
    STRUCTURED_KERNELS,
    TASKS,
    Recipe,
    Roles,
)

_POSITIVE = click.FloatRange(0, min_open=True)
_TRIALS_AHEAD = 64  # trials are small to send and uneven in length, and a long one must not leave workers idle


def _types(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    pairs = [text.rpartition("=") for text in texts]
    if not all(name and kind in (*FEATURE_TYPES, *STRUCTURED_KERNELS) for name, _, kind in pairs):
        raise click.BadParameter("write COL=number, COL=category or COL=text; or COL=string, COL=tree or COL=graph.")
    return {name: kind for name, _, kind in pairs}


def _kernel_options(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any] | None:
    options: dict[str, Any] = {}
    for name, equals, value in (text.partition("=") for text in texts):
        if not (name and equals) or name == "name" or name in options:
            raise click.BadParameter("write NAME=VALUE, such as length=4, once for each option.")
        options[name] = value
        if name != "alphabet":  # whose letters may be digits
            with suppress(ValueError):
                options[name] = json.loads(re.sub(r"^\.", "0.", value.lower()))
    return options or None


def _class_weights(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> Any:
    if texts in ((), ("balanced",)):
        return texts[0] if texts else None
    return numbers_by_class(texts, 'write "balanced" alone, or CLASS=WEIGHT with a weight above 0.')


@click.command()
@click.argument("data", type=PathParamType(exists=True, dir_okay=False))
@click.option("--name", required=True, help="The model's name in the registry.")
@click.option("--target", metavar="COL", help="The column to predict. Novelty detection and search need none.")
@click.option("--id-column", metavar="COL", help="The column that names each row in explanations.")
@click.option("--task", type=click.Choice(TASKS), help="Default: worked out from the target.")
@click.option(
    "--type",
    "types",
    metavar="COL=TYPE",
    multiple=True,
    callback=_types,
    help="number, category or text; or string, tree or graph.",
)
@click.option("--drop", metavar="COL", multiple=True, help="Leave a column out. Like --type, it may be repeated.")
@click.option("--keep", metavar="COL", multiple=True, help="Store a column as metadata, not as a feature. Repeatable.")
@click.option("--skip-missing-target", is_flag=True, help="Train without the rows that have no target.")
@click.option("--no-scale", is_flag=True, help="Leave numbers in their own units.")
@click.option("--kind", type=click.Choice(list(KINDS)), default="svm", help="Default: svm, or knn for a search.")
@click.option("--kernel", type=click.Choice(sum(STRUCTURED_KERNELS.values(), KERNELS)), help="Default: rbf.")
@click.option(
    "--kernel-option",
    "kernel_options",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_kernel_options,
    help="Of a kernel over strings, trees or graphs. May be repeated.",
)
@click.option("--C", "C", type=_POSITIVE, metavar="C", help="The price of errors. Lower is smoother.")
@click.option("--hard-margin", is_flag=True, help="Allow no slack. The classes must be separable.")
@click.option("--gamma", type=_POSITIVE, metavar="G", help="Higher makes the kernel more local.")
@click.option("--sigma", type=click.FloatRange(1e-100, 1e100), metavar="S", help="For rbf: gamma = 1/(2 sigma^2).")
@click.option("--degree", type=click.IntRange(1, 20), metavar="D", help="Of the poly kernel. Default: 3.")
@click.option("--coef0", type=float, help="The kernel's constant. Default: 1 for poly, 0 for sigmoid.")
@click.option("--epsilon", type=click.FloatRange(0), metavar="E", help="In regression, the error that costs nothing.")
@click.option(
    "--nu",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="SHARE",
    help="In novelty detection, the share of rows to take as outliers. Default: 0.05.",
)
@click.option("--class-weight", metavar="CLASS=W", multiple=True, callback=_class_weights, help='Or "balanced".')
@click.option("--probabilities", is_flag=True, help="Calibrate an SVM, so that it gives probabilities.")
@threshold_flags
@cost_flag("Choose the threshold, given what a wrong answer costs for a row of CLASS. The other class costs 1.")
@click.option("--k", type=click.IntRange(1), metavar="K", help="The number of neighbours. Default: 5.")
@click.option(
    "--metric", type=click.Choice(METRICS), help="Of kNN. cosine leaves numbers unscaled. Default: minkowski."
)
@click.option("--p", type=_POSITIVE, metavar="P", help="Minkowski's p, or inf. Default: 2.")
@click.option("--weights", type=click.Choice(["uniform", "distance"]), help="Of the neighbours. Default: uniform.")
@index_flags
@click.option(
    "--bandwidth",
    type=click.FloatRange(1e-100, 1e100),
    metavar="H",
    help="Of a smoother. Higher is smoother. Default: chosen by leaving one row out.",
)
@click.option("--local-linear", is_flag=True, help="Make a smoother fit a plane around each case, instead of a mean.")
@click.option("--max-depth", type=click.IntRange(1, 1000), metavar="N", help="A tree's longest path. Default: 5.")
@click.option("--min-leaf", type=click.IntRange(1, 10**9), metavar="N", help="The fewest rows in a leaf. Default: 1.")
@click.option("--knots", type=click.IntRange(2, 100), metavar="N", help="For gam: the knots of each curve. Default: 6.")
@baseline_flag
@encoding_flag
@click.option("--search", is_flag=True, help="Choose the parameters that no flag fixes, by cross-validation.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Fits at a time in a search. Default: one a core.")
@scheduler_flag
@click.option(
    "--holdout", type=click.FloatRange(0, 0.5), default=0.2, metavar="SHARE", help="Rows to test on. Default: 0.2."
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="Of the splits. Default: 0.")
@click.option("--models", metavar="DIR", help="The registry folder. Default: models.")
def train(data: Path, name: str, jobs: int | None, scheduler: str | None, models: str | None, **flags: Any) -> None:
    """Fit a model to a data file, and publish it with its rows."""
    roles = Roles(**{field.name: flags.pop(field.name) for field in fields(Roles)})
    for structure in STRUCTURED_KERNELS.keys() & roles.types.values():
        flags["kernel"] = flags["kernel"] or STRUCTURED_KERNELS[structure][0]
        if flags["kernel"] not in (kernels := STRUCTURED_KERNELS[structure]):
            raise click.UsageError(f"A column of {structure}s needs --kernel {' or '.join(kernels)}.")
    if flags["task"] == "search":
        if roles.target is not None:
            raise click.UsageError("A search has no target. Give --id-column to name the rows, or --drop for it.")
        if click.get_current_context().get_parameter_source("kind") is ParameterSource.DEFAULT:
            flags["kind"] = "knn"
    index, recall = flags.pop("index"), flags.pop("recall")
    if index is not None and flags["search"] and flags["metric"] != "cosine":
        flags["p"] = flags["p"] or 2.0  # the search must not choose a distance that no index takes
    baseline = flags.pop("baseline")
    recipe = Recipe(**flags)
    if baseline is not None and (recipe.kind == "knn" or recipe.structure):
        raise click.UsageError("--baseline is not for --kind knn, nor for strings, trees or graphs. They use none.")
    if index is not None and (recipe.kind != "knn" or recipe.structure or recipe.p not in (None, 2)):
        raise click.UsageError("--index is for --kind knn on a table, with Euclidean or cosine distance.")
    if roles.target is None and recipe.task not in ("novelty", "search"):
        raise click.UsageError("Give --target, the column to predict, or --task novelty, or --task search.")
    if scheduler is not None and not recipe.search:
        raise click.UsageError("--scheduler spreads the fits of a search. Add --search, or leave it out.")
    if scheduler is not None and jobs is not None:
        raise click.UsageError("Give --jobs or --scheduler, not both.")
    recipe.check()
    folder = load_settings({"models": models}).models
    if not (find_spec("sklearn") and find_spec("pandas")):
        raise click.ClickException(
            'Training needs scikit-learn and pandas. In the project\'s folder, run: pip install ".[train]"'
        )
    from joblib import cpu_count

    from kernelglass.cli.render.training import show_decisions, show_report
    from kernelglass.offline.scoring.cluster import open_cluster
    from kernelglass.offline.training.dataset import read_dataset
    from kernelglass.offline.training.run import train_model
    from kernelglass.offline.training.structured import kernel_of
    from kernelglass.publishing import check_name, index_asked, publish
    from kernelglass.publishing.data_file import with_baseline_file
    from kernelglass.registry.direct import rollout_note

    check_name(name)
    asked = index_asked(index, recall)
    if recipe.structure:
        kernel_of(recipe)  # A wrong option is refused before the file is read.
    with naming_data_file(data):
        with showing_progress():
            progress("Reading the data")
            dataset = read_dataset(data, roles, recipe.task, recipe.structure)
        show_decisions(dataset)
        connection = nullcontext() if scheduler is None else open_cluster(scheduler, "scikit-learn")
        with connection as cluster, showing_progress():
            elsewhere = partial(cluster.map, ahead=_TRIALS_AHEAD) if cluster else None
            model, pipeline, training = train_model(recipe, dataset, jobs or cpu_count(), elsewhere)
        show_report(model.provenance["training"], recipe.kind, dataset.task)
        if baseline is not None:
            with naming_data_file(baseline):
                model = with_baseline_file(model, baseline, roles.id_column, roles.target)
        cut = model.provenance["training"].get("threshold", {})
        published = publish(
            model,
            name,
            folder,
            training,
            pipeline,
            asked,
            click.echo,
            threshold=cut.get("value"),
            positive=cut.get("positive"),
        )
    rows = len(dataset.sample)
    click.echo(printable(f"Published {name}, version {published.version}, fitted on {rows:,} rows: {published.path}"))
    tell(rollout_note(published.path))
