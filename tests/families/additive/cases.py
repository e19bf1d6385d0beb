from interpret.glassbox import ExplainableBoostingClassifier

from tests.oracles import QUICK_EBM

ESTIMATORS = {
    "ebm": ExplainableBoostingClassifier(interactions=[(0, 1)], **QUICK_EBM),
}
