from sklearn.svm import SVC, SVR, OneClassSVM

ESTIMATORS = {
    "svc": SVC(),
    "svr": SVR(),
    "one-class": OneClassSVM(),
}
