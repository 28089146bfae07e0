"""The child process of a `Program`: loads one module, then runs it on request.

Requests are pickled, as are answers. A call holds the arguments that differ from the last call's,
by position. Each answer is `(problem, value)`.
"""

import pickle
from importlib import import_module

from torch_mlir import ir

from torch_mlir_static import backends
from torch_mlir_static.ir import internals, ops, pass_runner
from torch_mlir_static.run import engines
from torch_mlir_static.run.engines import Function, prepare
from torch_mlir_static.support import child
from torch_mlir_static.support.arrays import Array


def load(path: str, output_type: str, engine: str) -> Function:
    module = ir.Module.parseFile(path, prepare.new_context())
    home = import_module(f"{engines.__name__}.{engine.replace('-', '_')}")
    function: Function = home.load(module, backends.named(output_type))
    return function


def main() -> None:
    internals.load_no_op_classes()
    ops.take_no_locks()
    pass_runner.skip_dry_runs()  # The parent stops a child that cannot load the module.
    requests, answers, _ = child.attach()
    function = None
    arguments: dict[int, Array] = {}
    with requests:
        while requests.peek(1):
            request = pickle.load(requests)
            problem, outputs = None, None
            try:
                if function is None:
                    function = load(*request)
                else:
                    arguments.update(request)
                    outputs = function(list(arguments.values()))
            except Exception as error:  # Whatever it is, the parent reports it.
                problem = str(error) or type(error).__name__
            pickle.dump((problem, outputs), answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()
