"""Runs StableHLO on XLA's CPU client, from the portable artifact that `save` writes."""

import io
from collections.abc import Sequence

import jax
import numpy as np
from jaxlib import xla_client
from torch_mlir import ir

from torch_mlir_static.backends import Backend
from torch_mlir_static.run.engines import Function, remembering
from torch_mlir_static.support.arrays import Array


def load(module: ir.Module, backend: Backend) -> Function:
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    artifact = io.BytesIO()
    backend.formats[".vhlo"](module, artifact)
    device = jax.devices()[0]
    program = device.client.compile_and_load(
        artifact.getvalue(), xla_client.DeviceList((device,)), xla_client.CompileOptions()
    )
    upload = remembering(lambda _, array: jax.device_put(array, device))

    def call(inputs: Sequence[Array]) -> list[Array]:
        buffers = [upload(position, array) for position, array in enumerate(inputs)]
        return [np.array(result) for result in program.execute(buffers)]

    return call
