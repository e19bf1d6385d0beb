"""Calls a server with KServe's REST client, and prints what the client made of the replies."""

import asyncio
import json
import sys

import httpx
import numpy as np
from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig
from kserve.protocol.infer_type import RequestedOutput

url, flowers, columns = json.load(sys.stdin)


def tensor(name, values, binary):
    made = InferInput(name, list(values.shape), "BYTES" if values.dtype == object else "FP64")
    made.set_data_from_numpy(values, binary_data=binary)
    return made


async def health(client):
    ready = [await client.is_server_live(url), await client.is_model_ready(url, "plain")]
    return [*ready, await client.is_model_ready(url, "broken")]


async def refusal(client, data):
    try:
        await client.infer(url, data, "absent")
    except httpx.HTTPStatusError as error:
        return str(error)


async def v1(client):
    rows = [{name: [values[row]] for name, values in columns.items()} for row in range(len(flowers))]
    explained = await client.explain(url, "named", {"instances": rows})
    return {
        "health": await health(client),
        "plain": await client.infer(url, {"instances": flowers}, "plain"),
        "named": await client.infer(url, {"instances": rows}, "named"),
        "explained": [explanation["prediction"] for explanation in explained["explanations"]],
        "refusal": await refusal(client, {"instances": flowers}),
    }


async def v2(client):
    seen = {"health": await health(client), "ready": await client.is_server_ready(url)}
    for mode, binary in (("binary", True), ("json", False)):
        inputs = [
            tensor(name, np.array(values, object if name == "site" else float), binary)
            for name, values in columns.items()
        ]
        named = await client.infer(url, InferRequest("named", inputs, request_id="r-1"), "named")
        wanted = [RequestedOutput("predict_proba", {"binary_data": binary})]
        matrix = InferRequest("plain", [tensor("input-0", np.array(flowers), binary)], request_outputs=wanted)
        plain = await client.infer(url, matrix, "plain")
        seen[mode] = {
            "id": named.id,
            "labels": named.outputs[0].as_numpy()[:, 0].tolist(),
            "probabilities": plain.outputs[0].as_numpy().tolist(),
        }
    return seen | {"refusal": await refusal(client, matrix)}


async def main():
    seen = {}
    for protocol, calls in (("v1", v1), ("v2", v2)):
        async with InferenceRESTClient(RESTConfig(protocol=protocol, timeout=120)) as client:
            seen[protocol] = await calls(client)
    print(json.dumps(seen))


asyncio.run(main())
