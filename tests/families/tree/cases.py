from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

ESTIMATORS = {
    "tree": DecisionTreeClassifier(min_samples_leaf=3, random_state=0),
    "tree-mean": DecisionTreeRegressor(max_depth=4, random_state=0),
}
