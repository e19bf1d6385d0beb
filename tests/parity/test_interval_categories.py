"""Categories that are neither strings nor numbers: intervals are served, and dates are refused as unsupported."""

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.svm import SVC

from kernelglass.errors import InvalidInputError, UnsupportedModelError
from tests.oracles import assert_same_predictions

AGES = np.arange(0.0, 60, 2)
LABELS = (AGES // 20).astype(int)
DAYS = pd.date_range("2020-01-01", periods=3).repeat(10)


@pytest.mark.parametrize("steps", [[OneHotEncoder()], [SimpleImputer(strategy="most_frequent"), OrdinalEncoder()]])
def test_an_interval_is_sent_as_pandas_prints_it(load, steps):
    cuts = [pd.cut(AGES, [5, 18, 65], right=False), pd.qcut(AGES, 3), pd.cut(AGES, [-np.inf, 40, np.inf])]
    table = pd.DataFrame(dict(zip("abc", cuts, strict=True)))
    pipeline = make_pipeline(*steps, SVC()).fit(table, LABELS)
    model = load(pipeline)
    texts = [[None if pd.isna(cell) else str(cell) for cell in row] for row in table.astype(object).to_numpy()]
    for instances in (table, texts):
        result = assert_same_predictions(model, pipeline, table, instances)
        assert {warning.code for warning in result.warnings} <= {"imputed", "normalized"}


@pytest.mark.parametrize("number", [50, 50.5, "50"])
def test_the_number_that_was_cut_is_not_taken_for_an_unknown_interval(load, number):
    table = pd.DataFrame({"age": pd.cut(AGES, [-1, 19, 39, 59])})
    model = load(make_pipeline(OneHotEncoder(handle_unknown="ignore"), SVC()).fit(table, LABELS))
    with pytest.raises(InvalidInputError, match=r"Send the interval.*\(39, 59\]"):
        model.predict([{"age": number}])


@pytest.mark.parametrize("column", [DAYS, DAYS - DAYS[0], DAYS.tz_localize("UTC"), DAYS.date, pd.cut(DAYS, 2)])
def test_dates_are_unsupported_and_not_damaged(load, column):
    with pytest.raises(UnsupportedModelError, match="Use strings"):
        load(make_pipeline(OneHotEncoder(), SVC()).fit(pd.DataFrame({"day": column}), LABELS))
