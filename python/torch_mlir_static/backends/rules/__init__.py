"""Rewrites of what a back end lacks or gets wrong into `aten` ops that it lowers well.

Each file holds one family. A back end lists the rules that it needs, from these sets and singly.
"""

from torch_mlir_static.backends.rules import (
    division,
    elementary,
    empties,
    functions,
    grids,
    indexing,
    integers,
    matrices,
    moments,
    noise,
    pads,
    pools,
    promotion,
    quantization,
    reductions,
    scalars,
    scatters,
    softmax,
    sorting,
    views,
)
from torch_mlir_static.rewrite import rules_in

WRONGLY_DECOMPOSED = (
    division.fmod,
    elementary.log_of_sum,
    elementary.log_sigmoid,
    functions.drop_all,
    functions.dropout_with_mask,
    integers.unregistered_bit_operator,
    moments.instance_norm,
    pools.adaptive_avg_pool,
    pools.adaptive_max_pool,
    reductions.mean,
    reductions.running_log_of_sum,
    scatters.index_put,
    softmax.cross_entropy,
    views.roll,
)
"""For every output type: these stand in for a decomposition that is wrong or missing."""

WRONGLY_CONVERTED = (
    *WRONGLY_DECOMPOSED,
    division.divide,
    elementary.error_complement,
    elementary.exponential_unit,
    elementary.hypotenuse,
    empties.drop_empty_parts,
    empties.pad_nothing,
    empties.reduce_nothing,
    empties.scatter_nothing,
    functions.is_close,
    grids.grid_sample,
    indexing.masked_select,
    integers.bit_operator,
    integers.widen,
    integers.widen_bytes,
    matrices.det,
    matrices.elementwise_norm,
    moments.deviation,
    moments.variance,
    pads.pad,
    promotion.promote,
    promotion.promote_input,
    promotion.reversed_sub,
    promotion.threshold_gradient,
    *rules_in(quantization),
    reductions.any_over_dims,
    reductions.distances,
    reductions.log_of_total,
    reductions.running_extreme,
    reductions.sum_in_f32,
    scatters.diagonal_scatter,
    scatters.embedding_bag,
    scatters.fold_columns,
    scatters.max_unpool,
    softmax.attention,
    sorting.median,
    sorting.stable_sort,
    sorting.top_in_any_order,
)
"""For every output type that leaves the torch dialect."""

WHOLE_TENSORS_ONLY = (
    *WRONGLY_CONVERTED,
    *rules_in(scalars),
    division.remainder,
    indexing.index,
    indexing.repeat_each,
    matrices.norm,
    moments.group_norm,
    moments.layer_norm,
    noise.bernoulli,
    pads.named_pad,
    promotion.clamp,
    promotion.integer_product,
    promotion.promote_choice,
    promotion.promote_function_input,
    reductions.running_product,
    scatters.scatter,
    scatters.scatter_reduce,
    scatters.slice_scatter,
    sorting.kth_value,
    views.diagonal,
)
"""For an op set that has no loops over elements and no numbers outside tensors."""

SIGN_BITS = (functions.copy_sign, functions.sign_bit)
