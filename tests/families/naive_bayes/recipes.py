from sklearn.naive_bayes import BernoulliNB, ComplementNB, GaussianNB, MultinomialNB

from tests.frozen.recipes import LABELS, POSITIONS, QUERIES, ROWS
from tests.frozen.recording import from_sklearn

RECIPES = {
    "gaussian_bayes": from_sklearn(GaussianNB(priors=[0.2, 0.3, 0.5]), ROWS, LABELS, QUERIES, attach=True),
    "multinomial_bayes": from_sklearn(MultinomialNB(), ROWS, POSITIONS == 0, QUERIES),
    "complement_bayes": from_sklearn(ComplementNB(norm=True), ROWS, LABELS, QUERIES),
    "bernoulli_bayes": from_sklearn(BernoulliNB(binarize=2.0), ROWS, LABELS, QUERIES),
}
