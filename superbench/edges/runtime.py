"""ONNX Runtime with its telemetry off. Import it from here, and from nowhere else."""

import os

# Without this, the import itself writes a device id into the user's home and queues an event to send.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()

__all__ = ["onnxruntime"]
