from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

ESTIMATORS = {
    "gaussian-bayes": GaussianNB(),
    "multinomial-bayes": make_pipeline(MinMaxScaler(), MultinomialNB(fit_prior=False)),
}
