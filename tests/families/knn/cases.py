from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors, RadiusNeighborsClassifier

ESTIMATORS = {
    "knn": KNeighborsClassifier(),
    "knn-mean": KNeighborsRegressor(weights="distance"),
    "radius": RadiusNeighborsClassifier(4.0),
    "search": NearestNeighbors(),
}
