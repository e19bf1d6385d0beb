"""Calls a server with tritonclient, and prints what the client made of the replies."""

import json
import sys

import numpy as np
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

url, flowers, columns = json.load(sys.stdin)
client = triton.InferenceServerClient(url.removeprefix("http://"))


def tensor(name, values, binary=True):
    made = triton.InferInput(name, list(values.shape), np_to_triton_dtype(values.dtype))
    return made.set_data_from_numpy(values, binary_data=binary)


def in_mode(binary):
    inputs = [
        tensor(name, np.array(values, object if name == "site" else float), binary) for name, values in columns.items()
    ]
    names = ("predict", "decision_function", "explanation")
    outputs = [triton.InferRequestedOutput(name, binary_data=binary) for name in names]
    result = client.infer("named", inputs, model_version="1", outputs=outputs, request_id="r-1")
    labels, scores, explanations = map(result.as_numpy, names)
    return {
        "id": result.get_response()["id"],
        "labels": [label.decode() if binary else label for label in labels[:, 0]],
        "scores": scores.tolist(),
        "explained": [json.loads(text)["prediction"] for text in explanations[:, 0]],
    }


def labels_of(**options):
    result = client.infer("plain", [tensor("input-0", np.array(flowers, np.float32))], **options)
    return result.as_numpy("predict")[:, 0].tolist()


seen = {
    "health": [client.is_server_live(), client.is_server_ready(), *map(client.is_model_ready, ("plain", "absent"))],
    "extensions": client.get_server_metadata()["extensions"],
    "inputs": client.get_model_metadata("plain")["inputs"],
    "binary": in_mode(True),
    "json": in_mode(False),
    "default": labels_of(),
}
for packing in ("gzip", "deflate"):
    seen[packing] = labels_of(request_compression_algorithm=packing, response_compression_algorithm=packing)
try:
    client.infer("plain", [tensor("input-0", np.zeros((1, 3)))])
except InferenceServerException as error:
    seen["refusal"] = [error.status(), error.message()]
print(json.dumps(seen))
