"""Records a release's replies: `python -m tests.frozen.record_replies`, with that release's code.

It adds the models and questions that replies/ lacks, and never changes what is there.
"""

import csv
import io
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsRegressor, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, OneClassSVM

from tests.frozen.replay import DEMOS, RECORDINGS, Replay, recorded

PENGUINS = [["Dream", 46.1, 18.2, 193, 3700, "female"], ["Biscoe", 46.1, 13.2, 211, 4500, None]]
POINTS = [[0.5, -0.25], [1.25, 2.5]]
INCLUDES = ("features", "vectors", "attributions", "counterfactual", "robustness", "novelty")


def estimators():
    points, blob = make_blobs(24, centers=[[0, 0], [2, 0], [1, 2]], cluster_std=0.7, random_state=0)
    colours = np.array(["red", "green", "blue"])[blob]
    texts = ["cheap pills now", "win cheap money now now", "meeting at noon", "notes from the noon meeting"]
    yield "probable", SVC(probability=True, random_state=0), points, colours
    yield "calibrated", CalibratedClassifierCV(SVC(), cv=2), points, blob == 0
    yield "one-vs-rest", OneVsRestClassifier(SVC(kernel="poly", degree=2, coef0=1)), points, blob
    yield "one-class", OneClassSVM(nu=0.2), points, None
    yield "knn-regression", KNeighborsRegressor(3, weights="distance", p=1), points, points @ [1.5, -2]
    yield "radius", RadiusNeighborsClassifier(0.8, outlier_label="none"), points, colours
    yield "text", make_pipeline(TfidfVectorizer(), SVC(kernel="linear")), texts, ["spam", "spam", "ham", "ham"]


def get(path):
    return {"http": {"method": "GET", "path": path}}


def post(path, **body):
    return {"http": {"method": "POST", "path": path, "json": body}}


def post_text(path, data, content_type):
    return {"http": {"method": "POST", "path": path, "data": data, "content_type": content_type}}


def command(line, data):
    return {"command": {"words": line.split(), "data": data}}


def as_csv(objects):
    writer = csv.DictWriter(text := io.StringIO(), objects[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(objects)
    return text.getvalue()


def tensor(rows):
    return [{"name": "input-0", "datatype": "FP64", "shape": [len(rows), 2], "data": rows}]


def instances_for(name, card):
    names = [feature["name"] for feature in card["features"]]
    if name == "penguins-mass":
        return [card["example"], card["example"] | {"bill_length_mm": None}]
    if name.startswith("penguins"):
        known = ["island", "bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g", "sex"]
        return [dict(zip(known, row, strict=True)) for row in PENGUINS]
    rows = [["cheap money at noon"], ["the meeting, now"]] if name == "text" else POINTS
    return [dict(zip(names, row, strict=True)) for row in rows]


def about_a_model(name, card):
    rows = instances_for(name, card)
    yield get(f"/models/{name}")
    yield get(f"/v2/models/{name}")
    yield post("/predict", model=name, instances=rows)
    yield post("/explain", model=name, instances=rows[1:])
    for include in INCLUDES:
        yield post("/explain", model=name, instances=rows[:1], include=[include], top=1, rivals=1)
    yield post(f"/v1/models/{name}:predict", instances=rows)
    yield post(f"/invocations?model={name}", dataframe_records=rows)
    yield command(f"predict {name}", as_csv(rows))
    yield command(f"explain {name} --json --top 1 --rivals 1 --lines 2", as_csv(rows))


def about_options(penguins):
    svm, rules = {"model": "penguins-svm", "instances": penguins[:1], "top": 1}, {"immutable": ["island", "sex"]}
    yield post("/explain", **svm, rivals="all", baseline=penguins[1:])
    yield post("/explain", **svm, counterfactual=rules | {"target": "Gentoo", "bounds": {"body_mass_g": [None, 5000]}})
    yield post("/explain", model="one-class", instances=POINTS[0], top="all", version=1)
    yield post("/explain", model="radius", instances=[[40, 40]])
    untidy = penguins[0] | {"island": " dream", "bill_depth_mm": "18.2", "body_mass_g": 1e6, "ring": 7}
    yield post("/predict", model="penguins-svm", instances=[untidy, penguins[0] | {"island": "Atlantis"}])
    for include in [], ["scores"], ["probabilities"]:
        yield post("/predict", model="probable", instances=POINTS, include=include)
    yield post_text("/predict?model=penguins-knn", as_csv(penguins), "text/csv")
    yield command("predict spirals --keep-going", "id,x,y\na,0.5,-0.25\nb,oops,1\n")
    yield command("predict spirals", "x,y\noops,1\n")
    yield command("explain spirals --json --keep-going --top 1 --include robustness", "x,y\n0.5,1\noops,1\n")
    yield command("explain probable --json", "x0,x1\n0.5,1\n")
    for model in "penguins-svm", "penguins-knn":
        for call, options in ("predict", {}), ("explain", {"include": INCLUDES, "top": 1, "rivals": 1}):
            yield {"python": {"model": model, "call": call, "instances": penguins[:1], "options": options}}


def about_protocols():
    yield from map(get, ["/health/live", "/health/ready", "/health", "/ping", "/v2/health/live", "/v2/health/ready"])
    yield from map(get, ["/v2/models/spirals/ready", "/v2/models/spirals/versions/1", "/v1/models/spirals"])
    yield from map(get, ["/models", "/v1/models"])
    outputs = [{"name": name} for name in ("predict", "predict_proba", "decision_function", "explanation")]
    yield post("/v2/models/probable/infer", id="a", inputs=tensor(POINTS), outputs=outputs, parameters={"top": 1})
    for name in "spirals", "calibrated", "one-vs-rest", "one-class", "knn-regression", "radius":
        yield post(f"/v2/models/{name}/versions/1/infer", id="b", inputs=tensor([*POINTS, [400, 400]]))
    words = {"name": "input-0", "datatype": "BYTES", "shape": [1, 1], "data": ["cheap money"]}
    yield post("/v2/models/text/infer", id="c", inputs=[words])
    yield post("/v1/models/spirals:explain", instances=[{"x": [0.5], "y": [-0.25]}], top=1)
    split = {"columns": ["x0", "x1"], "data": POINTS}
    yield post("/invocations", dataframe_split=split, params={"model": "probable", "include": ["probabilities"]})
    yield post_text("/invocations?model=spirals", "x,y\n0.5,-0.25\n", "text/csv")


def about_errors():
    yield from map(get, ["/nowhere", "/predict", "/models/nobody", "/models/spirals?version=9"])
    yield from map(get, ["/v2/models/nobody", "/v1/models/nobody"])
    yield post_text("/predict", "{", "application/json")
    yield post_text("/predict", "a=b", "application/x-www-form-urlencoded")
    yield post_text("/predict?model=spirals", "x,y\n1,oops\n", "text/csv")
    yield post("/predict", instances=POINTS)
    yield post("/predict", model="spirals", instances=[{"x": "1,234", "y": None}, {"x": 1}])
    yield post("/predict", model="spirals", instances=POINTS, digest="0" * 64)
    yield post("/predict", model="spirals", instances=POINTS, colour="red")
    yield post("/predict", model="spirals", instances=POINTS, include=["probabilities"])
    yield post("/explain", model="spirals", instances=POINTS, top=-1)
    yield post("/explain", model="spirals", instances=[[0, 0]] * 257)
    yield post("/v2/models/spirals/infer", inputs=[])
    yield post("/v1/models/spirals:predict", instances=[[1]])
    yield post("/invocations?model=spirals", instances=[[1]])


def add(replay, topic, questions):
    path = RECORDINGS / f"{topic}.jsonl"
    known = [exchange["question"] for exchange in recorded(path)]
    with path.open("a") as file:
        for question in json.loads(json.dumps(list(questions))):
            if question not in known:
                exchange = {"question": question, "answer": replay.answer(question)}
                print(json.dumps(exchange, separators=(",", ":")), file=file)


def main():
    names = list(DEMOS)
    for name, estimator, rows, targets in estimators():
        names.append(name)
        if not (path := RECORDINGS / "models" / f"{name}.joblib").exists():
            joblib.dump(estimator.fit(rows, targets), path)
    with TemporaryDirectory() as folder:
        replay = Replay(Path(folder))
        cards = {name: replay.client.get(f"/models/{name}").json for name in names}
        for name, card in cards.items():
            add(replay, name, about_a_model(name, card))
        add(replay, "options", about_options(instances_for("penguins-svm", cards["penguins-svm"])))
        add(replay, "protocols", about_protocols())
        add(replay, "errors", about_errors())


if __name__ == "__main__":
    main()
