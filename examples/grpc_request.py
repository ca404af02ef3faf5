"""Sample from TF Serving without tfbezier.

python grpc_request.py localhost:8500 cat > cat.svg
"""

import sys

import grpc
import tensorflow as tf
from tensorflow_serving.apis.predict_pb2 import PredictRequest
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

START, END = 1, 3  # The roles of points. Role 2 is a handle of the curve that ends next.

address, category = sys.argv[1:]
request = PredictRequest(model_spec={"name": "tfbezier", "signature_name": "serving_default"})
request.inputs["category"].CopyFrom(tf.make_tensor_proto([category]))
request.inputs["seed"].CopyFrom(tf.make_tensor_proto([1], tf.int64))
request.inputs["temperature"].CopyFrom(tf.make_tensor_proto([0.3], tf.float32))
with grpc.insecure_channel(address) as channel:
    response = PredictionServiceStub(channel).Predict(request, timeout=30, wait_for_ready=True)
points, roles, length = (
    tf.make_ndarray(response.outputs[name])[0] for name in ("points", "roles", "lengths")
)

path, pending = "", []
for (x, y), role in zip(points[:length], roles[:length]):
    pending.append(f"{x:.2f},{y:.2f}")
    if role == START:
        path += f"M{pending.pop()}h0"  # "h0" makes a stroke of one point visible.
    elif role == END:
        path += "LQC"[len(pending) - 1] + " ".join(pending)
        pending.clear()
print('<svg xmlns="http://www.w3.org/2000/svg" viewBox="-16 -16 287 287">')
print(
    f'<path d="{path}" fill="none" stroke="black" stroke-width="3" stroke-linecap="round"/></svg>'
)
