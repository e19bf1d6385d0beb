"""The recipe for a model that was given names for its features, codes and classes."""

import kernelglass


def with_names(estimator, rows, targets, queries, sizes, class_names):
    """Fitted on an array whose last column has the codes of `sizes`."""
    features, size_of = ["height", "girth", "size"], {code: size for size, code in sizes.items()}

    def recipe(name, models):
        estimator.fit(rows, targets)
        kernelglass.publish(estimator, name, models, features=features, codes={"size": sizes}, class_names=class_names)
        return {
            "instances": [dict(zip(features, (*row[:-1], size_of[row[-1]]), strict=True)) for row in queries.tolist()],
            "predictions": [class_names[label] for label in estimator.predict(queries)],
            "probabilities": estimator.predict_proba(queries).tolist(),
            "classes": [class_names[label] for label in estimator.classes_],
            "training": [],
            "shown": [],
        }

    return recipe
