"""Seeded random programs over constants: chains of ops on operands from every kind of source."""

import math
import random
from fractions import Fraction

import torch
from traced_ir import EagerRaisedError, Trace, eager_of, exact_type

from torch_mlir_static.ir.types import TensorType

INTS = [torch.int64] * 5 + [torch.int32, torch.int16, torch.int8, torch.uint8]
FLOATS = [torch.float32] * 3 + [torch.float64, torch.float16, torch.bfloat16]
DTYPES = [*INTS, *FLOATS, torch.bool]
EDGE_INTS = [127, 128, -128, 255, 300, 2**15, 2**24 + 1, 2**31 - 1, -(2**31), 2**53 + 1, 2**62 + 3]
EDGE_INTS += [2**63 - 1, -(2**63)]
EDGE_FLOATS = [0.1, -0.0, 0.5, 1.5, 2.5, -2.5, 1 / 3, 1e-8, 1e10, 65520.0, 2.0**24 + 1, 1e39]
EDGE_FLOATS += [math.inf, -math.inf, math.nan]

UNARY = [
    "abs",
    "neg",
    "ceil",
    "floor",
    "round",
    "trunc",
    "sqrt",
    "rsqrt",
    "reciprocal",
    "sign",
    "relu",
    "square",
    "logical_not",
    "bitwise_not",
    "isnan",
    "isinf",
    "detach",
]
BINARY = [
    "minimum",
    "maximum",
    "floor_divide",
    "logical_and",
    "logical_or",
    "logical_xor",
    "pow.Tensor_Tensor",
    "bitwise_or.Tensor",
    "bitwise_xor.Tensor",
    "bitwise_left_shift.Tensor",
    "bitwise_right_shift.Tensor",
    "type_as",
]
BOTH_FORMS = ["mul", "div", "remainder", "fmod", "eq", "ne", "lt", "le", "gt", "ge", "bitwise_and"]
ON_INTS = ["add", "sub", "mul", "div", "floordiv", "eq", "ne", "lt", "le", "gt", "ge"]
ON_FLOATS = ["add", "sub", "mul", "div", "eq", "ne", "lt", "le", "gt", "ge"]


class NoOneAnswerError(Exception):
    """Eager's own result is undefined, or depends on the processor."""


class Program:
    """`result` is the value of the last op, and `raises` says whether eager refused that op."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.trace = Trace(self._declared_type)
        self.call = self.trace.call
        self.raises = False
        self.is_exact = True
        """False where eager's own rounding varies with the processor."""
        try:
            self.result = self._chain()
        except EagerRaisedError as error:
            self.result, self.raises = error.result, True

    def text(self):
        return self.trace.text([self.result])

    def _chain(self):
        value = self.tensor()
        for _ in range(self.rng.choice([1, 1, 2, 3, 5])):
            value = self.rng.choice(STEPS)(self, value)
            if not self.is_exact:
                return value
        if value.eager.numel() == 1 and self.rng.random() < 0.5:
            value = self.exit(value)
            for _ in range(self.rng.choice([0, 1, 2])):
                value = self.on_scalar(value)
        return value

    def _declared_type(self, tensor):
        exact = exact_type(tensor)
        dynamic = TensorType((None,) * tensor.dim(), exact.dtype)
        return self.rng.choice([exact, exact, dynamic, TensorType(None, None)])

    # Operands.

    def integer(self):
        return self.rng.choice(EDGE_INTS) if self.rng.random() < 0.15 else self.rng.randint(-9, 13)

    def real(self):
        return (
            self.rng.choice(EDGE_FLOATS)
            if self.rng.random() < 0.4
            else self.rng.randint(-40, 40) / 4
        )

    def scalar(self):
        return self.integer() if self.rng.random() < 0.7 else self.real()

    def shape(self):
        sizes = [1, 1, 2, 2, 3, 3, 4, 5, 0]
        return [self.rng.choice(sizes) for _ in range(self.rng.choice([0, 0, 0, 1, 1, 2, 3]))]

    def dim(self, value, extra=0):
        rank = max(value.eager.dim() + extra, 1)
        return self.rng.randrange(-rank, rank) if self.rng.random() < 0.98 else rank

    def tensor(self, shape=None, dtype=None):
        rng, free = self.rng, shape is None and dtype is None
        shape, dtype = self.shape() if shape is None else list(shape), dtype or rng.choice(DTYPES)
        source = rng.randrange(12 if free else 7)
        number = self.real() if dtype.is_floating_point and rng.random() < 0.8 else self.integer()
        if source == 0:
            return self.call("aten.full", shape, number, dtype, None, None, None)
        if source == 1:
            return self.call(
                rng.choice(["aten.ones", "aten.zeros"]), shape, dtype, None, None, None
            )
        if source == 2 and not shape:
            return self.call("aten.scalar_tensor", number, dtype, None, None, None)
        if source == 3 and not shape:
            number = rng.choice([number, True, False])
            if isinstance(number, float):  # As `torch.tensor`: TorchScript's op goes through f32.
                eager = torch.tensor(number, dtype=dtype)
                return self.call("aten.tensor.float", number, dtype, None, False, eager=eager)
            return self.call(f"aten.tensor.{type(number).__name__}", number, dtype, None, False)
        if source == 3 and len(shape) == 1 and shape[0]:
            data = [rng.randint(0, 100) for _ in range(shape[0])]
            eager = torch.tensor(data, dtype=dtype)
            return self.call("aten.tensor", data, dtype, None, False, eager=eager)
        if source >= 7:
            return self._from_sizes(source, shape)
        draw = self.real if dtype.is_floating_point else self.integer
        wide = torch.float64 if dtype.is_floating_point else torch.int64
        data = torch.tensor([draw() for _ in range(math.prod(shape))], dtype=wide)
        return self.trace.literal(data.to(dtype).reshape(shape), resource=rng.random() < 0.4)

    def _from_sizes(self, source, shape):
        if source == 7:
            start, step = self.rng.randint(-5, 5), self.rng.choice([1, 1, 2, 3, -1, -2, 0.5, 0.1])
            end = (
                start
                + self.rng.randint(0, 5) * step
                + self.rng.choice([0, 0, step / 2 if step % 1 else 1])
            )
            dtype = self.rng.choice([None, None, *(FLOATS[2:4] if step % 1 else DTYPES[4:-1])])
            return self.call("aten.arange.start_step", start, end, step, dtype, None, None, None)
        sized = self.trace.argument(torch.empty([*shape, self.rng.randint(1, 13)]))
        if source == 8:
            return self.call("aten._shape_as_tensor", sized)
        if source == 9:
            return self.wrap(self.trace.value(self.scalar()))
        if source == 10:
            return self.wrap(self.call("aten.numel", sized))
        return self.wrap(self.call("aten.size.int", sized, self.dim(sized)))

    def wrap(self, scalar):
        dtype = torch.float64 if isinstance(scalar.eager, float) else torch.int64
        eager = torch.tensor(scalar.eager, dtype=dtype)
        return self.call("prim.NumToTensor.Scalar", scalar, eager=eager)

    def partner(self, value, dtype=None):
        """A tensor that most likely broadcasts with `value`."""
        shape = list(value.eager.shape)[self.rng.randint(0, value.eager.dim()) :]
        shape = [self.rng.choice([size, size, 1]) for size in shape]
        dtype = dtype or self.rng.choice([value.eager.dtype, None])
        return self.tensor(shape if self.rng.random() < 0.9 else None, dtype)

    def indices(self, shape, size, lowest=0):
        highest = size if self.rng.random() < 0.05 else max(size - 1, 0)
        data = [self.rng.randint(lowest, highest) for _ in range(math.prod(shape))]
        return self.trace.literal(torch.tensor(data, dtype=torch.int64).reshape(shape))

    def either_form(self, value):
        if self.rng.random() < 0.5:
            return "Scalar", self.scalar()
        return "Tensor", self.partner(value)

    # Steps from a tensor to a tensor.

    def unary(self, value):
        name = self.rng.choice(UNARY)
        result = self.call(f"aten.{name}", value)
        if name.endswith("sqrt"):
            self.is_exact = torch.equal(result.eager.double() ** 2, value.eager.double())
        return result

    def binary(self, value):
        form, other = self.either_form(value)
        name = f"{self.rng.choice(BOTH_FORMS)}.{form}"
        if form == "Tensor" and self.rng.random() < 0.5:
            name = self.rng.choice(BINARY)
        if name.startswith(("remainder", "fmod")):
            _avoid_overflowing_quotient(value, other)
        if name == "type_as":
            _avoid_undefined_cast(value.eager, other.eager.dtype)
        result = self.call(f"aten.{name}", value, other)
        self.is_exact = not (name.startswith("pow") and result.eager.is_floating_point())
        return result

    def add(self, value):
        form, other = self.either_form(value)
        alpha = self.rng.choice([1, 1, self.integer(), self.scalar()])
        name = self.rng.choice(["add", "sub", "rsub"])
        result = self.call(f"aten.{name}.{form}", value, other, alpha)
        _avoid_fused_rounding(value if name == "rsub" else other, alpha, result.eager)
        return result

    def divide(self, value):
        form, other = self.either_form(value)
        _avoid_overflowing_quotient(value, other)
        mode = self.rng.choice(["floor", "trunc", None])
        return self.call(f"aten.div.{form}_mode", value, other, mode)

    def power(self, value):
        exponent = self.rng.choice([0, 1, 2, 3, 5, -1, -2, 0.5, -0.5, 2.0, 1.5, 70])
        result = self.call("aten.pow.Tensor_Scalar", value, exponent)
        self.is_exact = not result.eager.is_floating_point() or exponent in (0, 1, 2)
        return result

    def clamp(self, value):
        if self.rng.random() < 0.3:
            return self.call("aten.clamp.Tensor", value, self.partner(value), self.partner(value))
        bounds = [self.scalar(), self.rng.choice([None, self.scalar()])]
        self.rng.shuffle(bounds)
        return self.call("aten.clamp", value, *bounds)

    def where(self, value):
        condition, other = self.partner(value, torch.bool), self.scalar()
        name, *operands = self.rng.choice(
            [
                ("where.self", condition, value, self.partner(value)),
                ("where.Scalar", condition, self.scalar(), other),
                ("where.ScalarOther", condition, value, other),
                ("where.ScalarSelf", condition, other, value),
                ("masked_fill.Scalar", value, condition, other),
            ]
        )
        return self.call(f"aten.{name}", *operands)

    def cast(self, value):
        dtype = self.rng.choice(DTYPES)
        _avoid_undefined_cast(value.eager, dtype)
        return self.call("aten.to.dtype", value, dtype, False, False, None)

    def join(self, value):
        parts = [value, self.tensor(value.eager.shape), value][: self.rng.randint(1, 3)]
        stacks = self.rng.random() < 0.4
        return self.call("aten.stack" if stacks else "aten.cat", parts, self.dim(value, stacks))

    def cut(self, value):
        bounds = [self.rng.choice([None, self.rng.randint(-6, 6), self.integer()]) for _ in "ab"]
        if self.rng.random() < 0.4:
            return self.call("aten.select.int", value, self.dim(value), self.rng.randint(-3, 2))
        step = self.rng.choice([1, 1, 2, 3, 7, -1, 0])
        return self.call("aten.slice.Tensor", value, self.dim(value), *bounds, step)

    def pick(self, value):
        dim, shape = self.dim(value), list(value.eager.shape) or [1]
        size, kind = shape[dim % len(shape)], self.rng.randrange(6)
        if kind == 0:
            return self.call("aten.index_select", value, dim, self.indices([3], size))
        if kind == 1:
            return self.call(
                "aten.gather", value, dim, self.indices(value.eager.shape, size), False
            )
        if kind == 2:
            return self.call("aten.nonzero", value)
        if kind == 3:
            return self.call("aten.masked_select", value, self.partner(value, torch.bool))
        index = self.tensor([size], torch.bool) if kind == 4 else self.indices([2, 1], size, -size)
        return self.call("aten.index.Tensor", value, [None] * (dim % len(shape)) + [index])

    def reshape(self, value):
        rng, shape = self.rng, list(value.eager.shape)
        name, *operands = rng.choice(
            [
                ("reshape", rng.choice([[-1], [2, -1], [1, -1, 1], shape[::-1]])),
                ("squeeze",),
                ("squeeze.dim", self.dim(value)),
                ("unsqueeze", self.dim(value, 1)),
                ("transpose.int", self.dim(value), self.dim(value)),
                ("permute", rng.sample(range(len(shape)), len(shape))),
                ("flip", [self.dim(value)]),
                ("flatten.using_ints", self.dim(value), -1),
                ("broadcast_to", [2, *(3 if size == 1 else size for size in shape)]),
                ("expand", [rng.choice([-1, size, 2]) for size in shape], False),
                ("repeat", [rng.randint(1, 2) for _ in range(len(shape) + 1)]),
            ]
        )
        return self.call(f"aten.{name}", value, *operands)

    def reduce(self, value):
        dim, keep = self.dim(value), self.rng.random() < 0.5
        name, *operands = self.rng.choice(
            [
                *((name, None) for name in ("sum", "prod")),
                *((name,) for name in ("min", "max", "any", "all")),
                *((name, dim, keep) for name in ("min.dim", "max.dim", "any.dim", "all.dim")),
                *((name, [dim], keep) for name in ("amin", "amax")),
                ("argmax", dim, keep),
                ("sum.dim_IntList", [dim], keep, None),
                ("prod.dim_int", dim, keep, None),
                ("cumsum", dim, None),
            ]
        )
        result = self.call(f"aten.{name}", value, *operands)
        if name.startswith(("sum", "prod")) and result.eager.is_floating_point():
            _avoid_order_dependence(value.eager, result.eager)
        return self.rng.choice(result) if isinstance(result, list) else result

    def through_scalar(self, value):
        if value.eager.numel() != 1:
            return self.reduce(value)
        scalar = self.on_scalar(self.exit(value))
        return self.wrap(self.on_scalar(scalar) if isinstance(scalar.eager, bool) else scalar)

    # Steps that give a scalar.

    def exit(self, value):
        name = self.rng.choice(["Int.Tensor", "Float.Tensor", "Bool.Tensor", "item", "Implicit"])
        if name == "Implicit":
            kind = "Float" if value.eager.is_floating_point() else "Int"
            fits = value.eager.dim() == 0 and value.eager.dtype != torch.bool
            name = self.rng.choice([kind, "Scalar"]) + name if fits else "item"
        if name == "Int.Tensor":
            _avoid_undefined_cast(value.eager, torch.int64)
        if name not in ("item", "ScalarImplicit"):
            return self.call(f"aten.{name}", value)
        number = value.eager.item()
        kind = float if isinstance(number, float) else int
        if name == "item":
            return self.call("aten.item", value, eager=kind(number))
        scalars = self.trace.op("aten.ScalarImplicit", [value], ["!torch.number"], [number])
        return self.call(f"aten.{kind.__name__.title()}.Scalar", scalars[0])

    def on_scalar(self, value):
        if isinstance(value.eager, bool):
            return self.call("aten.Int.bool", value)
        if isinstance(value.eager, int):
            other = self.integer()
            _avoid_overflowing_quotient(value, other)
            rows = [(f"aten.{name}.int", other) for name in ON_INTS]
            if other and self.rng.random() < 0.1:  # TorchScript's overflows, and dies on a zero.
                return self.call("aten.remainder.int", value, other, eager=value.eager % other)
            rows += [("prim.min.int", other), ("prim.max.int", other), ("aten.neg.int",)]
            rows += [
                ("aten.Float.Scalar",),
                ("aten.sqrt.int",),
                ("aten.mul.int_float", self.real()),
            ]
        else:
            rows = [(f"aten.{name}.float", self.real()) for name in ON_FLOATS]
            rows += [("aten.add.float_int", self.integer()), ("aten.neg.float",)]
            if abs(value.eager) < 2**63:
                rows += [(f"aten.{name}.float",) for name in ("Int", "ceil", "floor")] * 2
        name, *operands = self.rng.choice(rows)
        return self.call(name, value, *operands)


STEPS = [
    *[Program.binary] * 4,
    *[Program.add, Program.reduce, Program.unary, Program.reshape, Program.divide] * 2,
    *[Program.power, Program.clamp, Program.where, Program.cast, Program.join, Program.cut],
    *[Program.pick, Program.through_scalar],
]


def _avoid_undefined_cast(tensor, dtype):
    """C++ leaves a float that is out of an integer type's range undefined."""
    if tensor.is_floating_point() and not dtype.is_floating_point and dtype != torch.bool:
        limit = 2.0 ** (63 if dtype == torch.uint8 else torch.iinfo(dtype).bits - 1)
        whole = tensor.double().trunc()
        if not ((-limit <= whole) & (whole < limit)).all():
            raise NoOneAnswerError


def _avoid_overflowing_quotient(dividend, divisor):
    """Dividing the least integer by -1 can kill the process that runs eager."""
    dividends, divisors = (
        torch.as_tensor(getattr(item, "eager", item)).flatten().tolist()
        for item in (dividend, divisor)
    )
    wraps_to_minus_one = any(isinstance(n, int) and n % 2**32 == 2**32 - 1 for n in divisors)
    if wraps_to_minus_one and {-(2**31), -(2**63)} & set(dividends):
        raise NoOneAnswerError


def _avoid_fused_rounding(scaled, alpha, result):
    """On several elements, eager rounds `alpha * scaled` before it adds in some loops only."""
    if result.numel() > 1 and result.dtype in (torch.float32, torch.float64):
        factors = torch.as_tensor(eager_of(scaled), dtype=torch.float64).to(result.dtype).flatten()
        scale = torch.tensor(alpha, dtype=result.dtype)
        for factor, product in zip(factors.tolist(), (factors * scale).tolist(), strict=True):
            finite = math.isfinite(factor) and math.isfinite(scale)
            if finite and Fraction(factor) * Fraction(scale.item()) != product:
                raise NoOneAnswerError


def _avoid_order_dependence(tensor, result):
    """The order in which eager adds over four floats depends on the processor and on strides."""
    group = tensor.numel() // max(result.numel(), 1)
    in_a_row = result.numel() > 1 or tensor.squeeze().dim() <= 1
    if group > 2 and not (group <= 4 and in_a_row and tensor.element_size() > 2):
        whole = (tensor == tensor.round()).all()
        if not (whole and tensor.double().abs().clamp(min=1).prod() < 256 and group < 64):
            raise NoOneAnswerError
