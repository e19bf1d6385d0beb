from sklearn.linear_model import LogisticRegression, Ridge

ESTIMATORS = {
    "logistic": LogisticRegression(),
    "ridge": Ridge(),
}
