"""Label encoders as apps save them: the evidence gives each its role, or the model is refused."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import LabelEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.errors import ModelFileError
from tests.pieces.ways import CODES, FRAME, PRICE, WORDS, fit, folder

_random = np.random.default_rng(1)
TEXT = pd.DataFrame(
    {
        "id": [f"LP{row}" for row in range(len(FRAME))],
        "sex": _random.choice(["Female", "Male"], len(FRAME)),
        "smoker": _random.choice(["no", "yes"], len(FRAME)),
        "city": _random.choice(["Lima", "Oslo", "Pune"], len(FRAME)),
        "region": _random.choice(["east", "north", "south", "west"], len(FRAME)),
        "Loan_Status": np.where(CODES > 0, "Y", "N"),
        "tumor": np.where(CODES > 0, "malignant", "benign"),
        "level": WORDS,
    }
)
ENCODERS = {column: LabelEncoder().fit(TEXT[column]) for column in TEXT}
CODED = pd.DataFrame({column: ENCODERS[column].transform(TEXT[column]) for column in TEXT})
PAIR = CODED["Loan_Status"].to_numpy()
ESTIMATORS = [KNeighborsClassifier(), SVC(), LogisticRegression(), DecisionTreeClassifier(random_state=0)]


def table(*coded, words=()):
    return pd.concat([FRAME, *((TEXT if column in words else CODED)[column] for column in coded)], axis=1)


def some(*columns):
    return {column: ENCODERS[column] for column in columns}


@pytest.fixture
def load(save, models):
    def load(**pieces):
        save(folder(**pieces))
        return kernelglass.load(models / "m")

    return load


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
@pytest.mark.parametrize("target", ["Loan_Status", "level"])
def test_a_dict_has_the_encoders_of_the_columns_an_id_and_the_target(load, estimator, target):
    columns = ("sex", "smoker", "city")
    scaler, estimator, codes = fit(table(*columns), StandardScaler(), estimator, y=CODED[target])
    model = load(model=estimator, scaler=scaler, encoders=some("id", target, *columns))
    expected = ENCODERS[target].inverse_transform(codes)
    assert model.predict(table(*columns, words=columns)).predictions == expected.tolist()
    assert model.card["provenance"]["passed_over"] == ["encoders.pkl:id"]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
@pytest.mark.parametrize("target", ["level", "tumor"])
def test_a_reused_encoder_that_saw_the_target_last_names_the_classes(load, estimator, target):
    rows = table("sex", "smoker")
    scaler, estimator, codes = fit(rows.to_numpy(), StandardScaler(), estimator, y=CODED[target])
    model = load(model=estimator, scaler=scaler, le=ENCODERS[target])
    assert model.predict(rows.to_numpy()).predictions == ENCODERS[target].inverse_transform(codes).tolist()


@pytest.mark.parametrize("form", [pd.DataFrame, np.array], ids=["named", "unnamed"])
@pytest.mark.parametrize(("estimator", "y"), [(KNeighborsRegressor(), PRICE), (SVC(), PAIR), (SVC(), WORDS)])
def test_a_reused_encoder_that_saw_a_column_last_encodes_it(load, form, estimator, y):
    scaler, estimator, answers = fit(form(table("sex", "region")), StandardScaler(), estimator, y=y)
    model = load(model=estimator, scaler=scaler, label_encoder=ENCODERS["region"])
    sent = table("sex", "region", words=["region"])
    predictions = model.predict(sent if form is pd.DataFrame else sent.to_numpy().tolist()).predictions
    assert predictions == pytest.approx(answers.tolist())


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_female_and_male_are_not_the_classes_of_a_model_with_a_column_for_them(load, estimator):
    scaler, estimator, answers = fit(table("sex", "smoker"), StandardScaler(), estimator, y=PAIR)
    model = load(model=estimator, scaler=scaler, label_encoder=ENCODERS["sex"])
    assert model.predict(table("sex", "smoker", words=["sex"])).predictions == answers.tolist()


def test_an_encoder_beside_the_targets_is_a_columns(load):
    knn, codes = fit(table("smoker"), KNeighborsClassifier(), y=PAIR)
    model = load(model=knn, label_encoder=ENCODERS["smoker"], target_encoder=ENCODERS["Loan_Status"])
    expected = ENCODERS["Loan_Status"].inverse_transform(codes)
    assert model.predict(table("smoker", words=["smoker"])).predictions == expected.tolist()


def test_a_column_may_be_called_encoded(load):
    renaming = {"city": "city_encoded"}
    tree, answers = fit(table("city").rename(columns=renaming), DecisionTreeClassifier())
    model = load(model=tree, city_encoder=ENCODERS["city"])
    assert model.predict(table("city", words=["city"]).rename(columns=renaming)).predictions == answers.tolist()


@pytest.mark.parametrize(
    ("estimator", "rows", "y", "pieces", "words"),
    [
        (SVC(), table("smoker"), PAIR, {"le": ENCODERS["smoker"]}, 'codes fit "smoker".*--labels'),
        (SVC(), table("city"), CODES, {"le": ENCODERS["level"]}, 'codes fit "city".*--labels'),
        (SVC(), table("sex", "smoker"), CODES, {"le": ENCODERS["smoker"]}, 'codes fit "sex", "smoker"'),
        (SVC(), table("city"), PAIR, {"encoders": some("city", "smoker")}, "smoker.*--labels"),
        (SVC(), table("city"), PAIR, {"a": ENCODERS["city"], "b": ENCODERS["level"]}, 'codes fit "city"'),
        (SVC(), table("city"), PAIR, {"le": LabelEncoder().fit([1, 2, 3])}, 'codes fit "city"'),
        (DecisionTreeClassifier(), table("region"), PAIR, {"le": ENCODERS["region"]}, "--labels"),
        (DecisionTreeClassifier(), table("sex").to_numpy(), PAIR, {"le": ENCODERS["sex"]}, "--labels"),
        (DecisionTreeClassifier(), table("smoker").to_numpy(), PAIR, {"le_smoker": ENCODERS["smoker"]}, "--labels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_two_readings_are_refused(load, estimator, rows, y, pieces, words):
    with pytest.raises(ModelFileError, match=words):
        load(model=estimator.fit(rows, y), **pieces)
