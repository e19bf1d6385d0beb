"""`kernelglass import`."""

from pathlib import Path

import click

from kernelglass.cli.flags import PathParamType, baseline_flag, encoding_flag, index_flags, threshold_flags
from kernelglass.cli.meaning_flags import meaning_flags, meaning_words
from kernelglass.cli.render.text import naming_data_file, printable, tell
from kernelglass.core.paths import local_path
from kernelglass.core.progress import progress, showing_progress
from kernelglass.core.settings import load_settings
from kernelglass.errors import ModelFileError

_FILE = PathParamType(exists=True, dir_okay=False)


@click.command("import")
@click.argument("file", type=PathParamType())
@click.option("--name", required=True, help="The model's name in the registry.")
@click.option("--data", type=_FILE, help="The rows it was fitted on. Explanations then show their true values.")
@click.option("--id-column", metavar="COL", help="The column of --data that names each row.")
@click.option("--target", metavar="COL", help="The column of --data that the model predicts.")
@click.option("--keep", metavar="COL", multiple=True, help="A column of --data to store as metadata. Repeatable.")
@click.option("--scale", type=PathParamType(), help="The svm-scale range file of a LIBSVM model.")
@click.option("--before", metavar="FILE", multiple=True, help="A transformer that comes first. Repeat it, in order.")
@click.option("--labels", metavar="FILE", help="The label encoder, map of codes or list that names the classes.")
@click.option("--target-scaler", metavar="FILE", help="The scaler that the target went through before the fit.")
@click.option("--pick", metavar="KEY", help="Which estimator to take, where there are several.")
@click.option("--dummies", metavar="COLUMN", multiple=True, help="A column that went through pandas.get_dummies.")
@meaning_flags
@click.option("--first-index", type=click.IntRange(0, 1), help="The first feature's index in a LIBSVM model's data.")
@index_flags
@threshold_flags
@baseline_flag
@encoding_flag
@click.option("--models", metavar="DIR", help="The registry folder. Default: models.")
def import_model(
    file: Path,
    name: str,
    data: Path | None,
    id_column: str | None,
    target: str | None,
    keep: tuple[str, ...],
    scale: Path | None,
    before: tuple[str, ...],
    labels: str | None,
    target_scaler: str | None,
    pick: str | None,
    dummies: tuple[str, ...],
    features: list[str] | None,
    codes: dict[str, dict[str, float]] | None,
    class_names: dict[str, str] | None,
    first_index: int | None,
    index: str | None,
    recall: float | None,
    threshold: float | None,
    positive: str | None,
    baseline: Path | None,
    models: str | None,
) -> None:
    """Add a model file or folder as the next version of a model."""
    if data is None and (id_column is not None or target is not None or keep):
        raise click.UsageError("--id-column, --target and --keep name columns of the training data. Give --data too.")
    # These stay text, as each may also be a piece's name.
    for flag, pieces in ("--before", before), ("--labels", [labels]), ("--target-scaler", [target_scaler]):
        for piece in filter(None, pieces):
            local_path(piece, flag)
    folder = load_settings({"models": models}).models
    if not file.exists():
        # The registry's messages give paths from its own folder.
        if not (folder / file).exists():
            raise click.BadParameter(printable(f"Path '{file}' does not exist."), param_hint="'FILE'")
        file = folder / file
        before = tuple(_in_registry(folder, each) for each in before)
        labels = labels and _in_registry(folder, labels)
        target_scaler = target_scaler and _in_registry(folder, target_scaler)
        scale = scale and Path(_in_registry(folder, str(scale)))
    from kernelglass.formats import read_model
    from kernelglass.formats.libsvm.first_index import with_first_index
    from kernelglass.formats.pieces import Choices
    from kernelglass.publishing import check_name, index_asked, publish
    from kernelglass.publishing.data_file import read_training_file, with_baseline_file
    from kernelglass.publishing.meaning import with_meaning
    from kernelglass.registry.direct import rollout_note

    check_name(name)
    given = {
        "--data": data,
        "--id-column": id_column,
        "--target": target,
        "--baseline": baseline,
        "--index": index,
        "--recall": recall,
    }
    other_flags = [str(word) for flag, value in given.items() if value is not None for word in (flag, value)]
    other_flags += [word for column in keep for word in ("--keep", column)]
    other_flags += meaning_words(features, codes, class_names)
    choices = Choices(before, labels, target_scaler, pick, dummies, threshold, positive, other_flags=tuple(other_flags))
    asked = index_asked(index, recall)
    try:
        with showing_progress():
            progress("Reading the model")
            model = read_model(file, scale, choices)
        if first_index is not None:
            model = with_first_index(model, first_index)
    except ModelFileError as error:
        raise click.ClickException(printable(f"{file}: {error}")) from None
    model = with_meaning(model, features, codes, class_names)
    if baseline is not None:
        with naming_data_file(baseline):
            model = with_baseline_file(model, baseline, id_column, target)
    with naming_data_file(data):
        with showing_progress(data is not None):
            progress("Reading the data")
            training = None if data is None else read_training_file(model, data, id_column, target, keep)
        published = publish(
            model, name, folder, training, index=asked, report=_report, threshold=threshold, positive=positive
        )
    stored = model.training.values if model.training else ()
    rows = training.instances if training else stored
    attached = f", with {len(rows):,} training rows" if len(rows) else ""
    if training and training.totals_remark:
        tell(f"Note: {training.totals_remark}")
    if left := model.provenance.get("passed_over"):
        tell(f"Passed over: {', '.join(map(str, left))}.")
    click.echo(printable(f"Published {name}, version {published.version}{attached}: {published.path}"))
    tell(rollout_note(published.path))


def _report(line: str) -> None:
    click.echo("\n".join(map(printable, line.splitlines())))


def _in_registry(folder: Path, given: str) -> str:
    return str(folder / given) if (folder / given).is_file() else given
