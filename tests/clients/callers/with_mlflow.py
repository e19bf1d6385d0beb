"""Calls a server with MLflow's scoring client, and prints what the client made of the replies."""

import json
import sys
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
from mlflow.pyfunc.scoring_server.client import ScoringServerClient

url, flowers, columns = json.load(sys.stdin)
client = ScoringServerClient(urlsplit(url).hostname, urlsplit(url).port)
client.ping()


def labels_of(data, **params):
    return client.invoke(data, params or None).get_predictions()[0].tolist()


frame = pd.DataFrame(columns)
seen = {
    "frame": labels_of(frame.iloc[:, ::-1]),
    "columns": labels_of({name: frame[name].to_numpy() for name in frame}),
    "records": labels_of(frame.to_dict("records")),
    "array": labels_of(np.array(flowers), model="plain"),
    "unnamed frame": labels_of(pd.DataFrame(flowers), model="plain"),
    "warnings": client.invoke(frame)["warnings"],
}
try:
    client.invoke(frame.drop(columns="site"))
except Exception as error:  # The client raises nothing narrower.
    seen["refusal"] = str(error)
print(json.dumps(seen))
