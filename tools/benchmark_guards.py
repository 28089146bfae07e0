"""What a check of the guards costs, beside Dynamo's guards on the same model.

python tools/benchmark_guards.py
"""

import timeit
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import transformers

import torch_mlir_static as tms

_ROUNDS = 1000
_CALLS = 10


@dataclass(frozen=True)
class GuardCosts:
    """Microseconds for one check that passes."""

    three_inputs: float
    bert: float
    bert_dynamo: float


def measure() -> GuardCosts:
    """The best of many short rounds, taken in turns so that all meet the same load."""
    checks = [_three_inputs(), *_bert()]
    if not all(check() for check in checks):
        raise RuntimeError("a guard fails, so its time would mean nothing")
    rounds = [[timeit.timeit(check, number=_CALLS) for check in checks] for _ in range(_ROUNDS)]
    return GuardCosts(*(min(times) / _CALLS * 1e6 for times in zip(*rounds, strict=True)))


def _three_inputs() -> Callable[[], Any]:
    a, b, c = torch.ones(3, 1, 128, dtype=torch.int64)
    guards = tms.compile(lambda a, b, c: a + b + c, (a, b, c)).guards
    return lambda: guards.check(a, b, c)


def _bert() -> tuple[Callable[[], Any], Callable[[], Any]]:
    """Our check and Dynamo's. Their cost follows the number of layers, not their width."""
    sizes: dict[str, Any] = {"hidden_size": 48, "intermediate_size": 96, "vocab_size": 100}
    config = transformers.BertConfig(num_hidden_layers=6, **sizes)
    model = transformers.BertModel(config).eval()
    ids = torch.ones(1, 128, dtype=torch.int64)
    guards = tms.compile(model, (ids,)).guards

    def call(input_ids: torch.Tensor) -> Any:
        return model(input_ids)

    torch.compile(call, backend="eager", fullgraph=True)(ids)
    (entry,) = torch._dynamo.eval_frame._debug_get_cache_entry_list(call.__code__)
    manager, frame = entry.guard_manager.root, {"input_ids": ids, "model": model}
    return lambda: guards.check(ids), lambda: manager.check(frame)


if __name__ == "__main__":
    costs = measure()
    print(f"three inputs          {costs.three_inputs:7.1f} µs")
    print(f"6-layer BERT          {costs.bert:7.1f} µs")
    print(
        f"the same, by Dynamo   {costs.bert_dynamo:7.1f} µs ({costs.bert_dynamo / costs.bert:.1f}x)"
    )
