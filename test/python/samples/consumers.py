"""Runs a saved file in the tools that read our output, as a user would, with default flags."""

import subprocess
import sysconfig
from pathlib import Path

import numpy as np

SCRIPTS = Path(sysconfig.get_path("scripts"))


def _tool(name, *arguments):
    done = subprocess.run([SCRIPTS / name, *arguments], capture_output=True, timeout=600)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[:2000]
    return done.stdout


def reference_model(path, inputs, ports):
    """`ports` are the module's outputs: the model gives their bytes only."""
    from tosa_tools import tosa_reference_model as reference

    graph = (
        path.read_bytes()
        if path.suffix == ".tosa"
        else _tool("tosa-translate", "--serialize", path)
    )
    results, status = reference.run(graph, inputs, tosa_level="EIGHTK")
    assert status == reference.GraphStatus.TOSA_VALID
    pairs = zip(results, ports, strict=True)
    return [np.frombuffer(raw.tobytes(), port.dtype).reshape(port.shape) for raw, port in pairs]


def flatbuffer_text(path):
    return _tool("tosa-translate", "--deserialize", path).decode()


def model_converter(path):
    """The bytes of the VGF file."""
    result = path.with_suffix(".vgf")
    _tool("model-converter", "--require-static-shape", "-i", path, "-o", result)
    return result.read_bytes()


def vela(path):
    """Its report for an Ethos-U85."""
    flags = "--accelerator-config", "ethos-u85-256", "--output-dir", path.parent
    return _tool("vela", path, *flags).decode()


def xla(path, inputs):
    import jax
    from jaxlib import xla_client

    jax.config.update("jax_enable_x64", True)
    device = jax.devices("cpu")[0]
    devices, options = xla_client.DeviceList((device,)), xla_client.CompileOptions()
    program = device.client.compile_and_load(path.read_bytes(), devices, options)
    return [np.asarray(y) for y in program.execute([jax.device_put(x, device) for x in inputs])]


def iree(path, inputs):
    from iree import compiler, runtime

    flags = ["--iree-llvmcpu-target-cpu=host"]
    binary = compiler.compile_file(str(path), target_backends=["llvm-cpu"], extra_args=flags)
    results = runtime.load_vm_flatbuffer(binary, driver="local-sync").main(*inputs)
    listed = results if isinstance(results, tuple | list) else [results]
    return [np.array(result.to_host()) for result in listed]


def as_ports(arrays, ports):
    """`arrays` in the dtypes that the module takes."""
    return [np.asarray(x).astype(port.dtype) for x, port in zip(arrays, ports, strict=True)]
