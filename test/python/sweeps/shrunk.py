"""Any architecture of transformers, made tiny by one procedure, with inputs that it takes."""

import copy
import inspect
import re
from collections.abc import Mapping
from contextlib import ExitStack, contextmanager
from itertools import product

import torch
import transformers
from torch import nn

LENGTH, WIDTH, VOCABULARY, FIRST_SPECIAL = 8, 32, 128, 96
MAX_WEIGHTS = 3_000_000

_LAYERS = re.compile(
    r"(?!.*(feat_extract|shared|nextn|mtp))"
    r"((.*_)?(num|n)_(\w+_)?(layers?|blocks)|depth"
    r"|((en|de)coder_|[lxr]_|.*_encoder_|.*_decoder_)?layers)"
)
_LIMITS = {
    r"index(er)?_n_heads": 16,  # With fewer, scores of 0 tie, and topk may pick any of them.
    r".*vocab_size.*|codebook_size|num_embeddings": VOCABULARY,
    r"first_k_dense_replace|num_dense_layers|num_kv_shared_layers|moe_layer_start_index": 0,
    r"(.*_)?depths|.*num_block(s|_repeats)|.*numb_of_layers|n_groups?|topk_group": 1,
    r".*experts_per_tok(en)?|moe_(top_?)?k|top_k_experts|num_(codebooks|quantizers)": 2,
    r".*heads(_per_stage)?|n_head|.*num_groups|.*embedding_groups|hc_sinkhorn_iters": 2,
    r".*_experts|sliding_window(_size)?|num_queries|index_topk|(mamba_)?chunk_size": 4,
    r"qk_[nr]ope_head_dim|.*state_size|mamba_d_state|rotary_dim|num_conv_pos_embeddings": 8,
    r".*head_(dim|size)|d_kv|d_head|dim_head|kv_channels|.*_rank": WIDTH // 2,
    r"mamba_d_head|mamba_head_dim|(max_)?(source|target)_positions": WIDTH,
    r"(.*_)?(hidden|intermediate|embed(ding)?|proj(ection)?|ffn?|mlp|output)_(size|dim)s?(_.*)?"
    r"|d_(model|ff|inner|embed)|n_(embd|inner)|(emb_|conv_|latent_|codebook_)?dim|dim_feedforward"
    r"|.*(ffn|feedforward)_dim|.*_channels|.*linear_units|lru_width": WIDTH,
    r"(.*_)?max_position_embeddings|n_positions|max_seq_len": 64,
}
"""By the name of a setting: the most that it, or each number in it, may be."""

_LEFT_OPEN = {"head_dim": WIDTH // 2, "num_key_value_heads": 2, "num_experts_per_tok": 2}
"""Some default configs have None for these, and their models need a number."""


_DEPTHS = (1, 4, None)
"""The numbers of layers to try in turn. None keeps them all."""


class NoCaseError(Exception):
    """The shrunk architecture cannot be built, or PyTorch does not run it."""


def build(name):
    """The model, its keyword inputs, and the tensors that it returns for them."""
    try:
        default = transformers.AutoConfig.for_model(name)
    except Exception as error:
        raise NoCaseError(f"no default config: {error}") from error
    problems = []
    for depth, keeps_widths in product(_DEPTHS, (False, True)):
        try:
            return _run(_model(default, depth, keeps_widths))
        except Exception as error:
            problems.append(f"{type(error).__name__}: {error}")
    raise NoCaseError(problems[0])


@contextmanager
def short_chunks(model):
    """Linear attention has a Python loop over a chunk, whose size is a default and no setting."""
    homes = {inspect.getmodule(type(module)) for module in model.modules()}
    found = [x for home in homes for value in vars(home).values() for x in _functions(value)]
    with ExitStack() as patches:
        for function in filter(inspect.isfunction, found):
            code, old = function.__code__, function.__defaults__ or ()
            names = code.co_varnames[code.co_argcount - len(old) : code.co_argcount]
            if "chunk_size" in names:
                new = (
                    _at_most(x, 4) if name == "chunk_size" else x
                    for name, x in zip(names, old, strict=True)
                )
                patches.callback(setattr, function, "__defaults__", old)
                function.__defaults__ = tuple(new)
        yield


def _functions(value):
    """A function that a kernel may replace is kept in the closure of a module's `forward`."""
    is_wrapped = isinstance(value, nn.Module)
    inner = inspect.getclosurevars(value.forward).nonlocals.values() if is_wrapped else [value]
    return [inspect.unwrap(x) for x in inner if inspect.isfunction(x)]


def tensors(result):
    """All that a model's result holds, its cache included."""
    if isinstance(result, torch.Tensor):
        return [result]
    if isinstance(result, Mapping):
        return tensors(list(result.values()))
    if isinstance(result, list | tuple):
        return [x for item in result for x in tensors(item)]
    is_cache = "Cache" in type(result).__name__ or "cache_utils" in type(result).__module__
    names = [name for name in sorted(vars(result)) if name[0] != "_"] if is_cache else []
    return [x for name in names for x in tensors(getattr(result, name))]


def _model(default, depth, keeps_widths):
    settings = _shrink(default.to_dict(), depth, keeps_widths)
    config = type(default).from_dict(settings)
    with torch.device("meta"):
        weights = transformers.AutoModel.from_config(config).state_dict().values()
    if (count := sum(weight.numel() for weight in weights)) > MAX_WEIGHTS:
        raise NoCaseError(f"{count} weights are left")
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config, dtype=torch.float32).eval()
    for name, weight in model.named_parameters():
        _draw(name, weight.data)
    return model


def _draw(name, weight):
    """Each layer keeps the size of its input, so that an error in any of them shows."""
    if not weight.is_floating_point() or not weight.numel():
        return
    if weight.squeeze().dim() > 1:
        inputs = weight.shape[-1] if "expert" in name else weight[0].numel()
        nn.init.normal_(weight, std=inputs**-0.5)
    else:  # A gate or a scale that starts near 0 would hide its branch.
        weight += torch.randn_like(weight) * 0.1


def _shrink(settings, depth, keeps_widths):
    small = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            small[key] = _shrink(value, depth, keeps_widths)
        elif key == "depth" and isinstance(value, list | tuple):
            small[key] = _at_most(value, 1)
        elif depth not in (1, None) and re.search(r"_layer(_offset)?$", str(key)):
            small[key] = _at_most(value, depth - 1)
        elif re.search(r"token_(id|index)$", str(key)):
            small[key] = _special(value)
        else:
            limits = (n for names, n in _LIMITS.items() if re.fullmatch(names, str(key)))
            limit = next(limits, None)
            is_kept = limit is None or (keeps_widths and 1 < limit < VOCABULARY)
            small[key] = value if is_kept else _at_most(value, limit)
    for key, value in _LEFT_OPEN.items():
        if key in small and small[key] is None and not keeps_widths:
            small[key] = value
    if "qk_head_dim" in small and "qk_rope_head_dim" in small:
        small["qk_head_dim"] = small["qk_nope_head_dim"] + small["qk_rope_head_dim"]
    if type(size := small.get("image_size")) is int:
        patch = small.get("patch_size")
        small["image_size"] = min(size, 4 * patch if type(patch) is int and patch > 7 else 64)
    return _fewer_layers(small, depth) if depth else small


def _at_most(value, limit):
    if isinstance(value, list | tuple):
        return [_at_most(item, limit) for item in value]
    return min(value, limit) if type(value) is int else value


def _special(token):
    if isinstance(token, list | tuple):
        return [_special(item) for item in token]
    is_large = type(token) is int and token >= FIRST_SPECIAL
    return FIRST_SPECIAL + token % (VOCABULARY - FIRST_SPECIAL) if is_large else token


def _fewer_layers(settings, depth):
    """The first layers, and one more where the config lists a second kind."""
    counts = {k: n for k, n in settings.items() if type(n) is int and _LAYERS.fullmatch(str(k))}
    parts = [n for key, n in counts.items() if key != "num_hidden_layers"]
    depths, small = dict.fromkeys(counts, depth), dict(settings)
    if len(parts) > 2 and sum(parts) == counts.get("num_hidden_layers"):
        depths["num_hidden_layers"] = sum(min(n, depth) for n in parts)
    if "num_layers_per_stack" in settings:  # The config infers it.
        small["num_layers_per_stack"] = None
    if "num_hidden_layers" not in settings and settings.get("layers_block_type"):
        small["layers_block_type"] = list(dict.fromkeys(settings["layers_block_type"]))
    for key, count in counts.items():
        lists = {k: v for k, v in settings.items() if isinstance(v, list) and len(v) == count > 2}
        kinds = list(zip(*(v for v in lists.values() if isinstance(v[0], str)), strict=True))
        unlike = [sum(map(str.__ne__, kind, kinds[0])) for kind in kinds]
        kept = sorted({*range(min(depths[key], count)), unlike.index(max(unlike)) if unlike else 0})
        small[key] = min(count, len(kept))
        small |= {k: [items[layer] for layer in kept] for k, items in lists.items()}
        if key == "num_hidden_layers" and settings.get("per_layer_config"):
            own = {int(layer): each for layer, each in settings["per_layer_config"].items()}
            small["per_layer_config"] = {n: own[old] for n, old in enumerate(kept) if old in own}
        if len(settings.get("stage_names") or ()) == count + 1:  # A stage for each layer.
            small |= dict.fromkeys(["out_features", "out_indices", "stage_names"])
    return small


def _run(model):
    """With the fewest of the usual inputs that the model is content with."""
    problems = []
    for inputs in _inputs(model):
        try:
            with torch.no_grad():
                first, second = (tensors(model(**copy.deepcopy(inputs))) for _ in range(2))
        except Exception as error:
            problems.append(f"{type(error).__name__}: {error}")
        else:
            if not all(map(torch.equal, first, second)):
                raise NoCaseError("its results are random or NaN")
            if not any(x.is_floating_point() and x.numel() > 1 and x.std() > 1e-3 for x in first):
                raise NoCaseError("its results are too small to compare")
            return model, inputs, first
    raise NoCaseError(problems[0] if problems else f"it takes {model.main_input_name}")


def _inputs(model):
    takes = inspect.signature(model.forward).parameters
    ids = torch.randint(5, FIRST_SPECIAL, (1, LENGTH))
    text = {"input_ids": ids, "attention_mask": (torch.arange(LENGTH) < LENGTH - 2).long()[None]}
    text = {key: x for key, x in text.items() if key in takes and "input_ids" in takes}
    decoder = {"decoder_input_ids": ids[:, :4].flip(1)} if "decoder_input_ids" in takes else {}
    signals = [{key: torch.randn(shape)} for key, shape in _signals(model.config) if key in takes]
    mixed = [text | signal for signal in signals]
    is_text = model.main_input_name == "input_ids"
    choices = [text, *mixed, *signals] if is_text else [*signals, *mixed, text]
    return [choice | decoder for choice in choices if choice]


def _signals(config):
    """The names and the usual shapes of images, videos and sounds."""
    size = _setting(config, "image_size", default=64)
    image = [size] * 2 if isinstance(size, int) else list(size)[-2:]
    channels, frames = _setting(config, "num_channels", default=3), _setting(config, "num_frames")
    bins = _setting(
        config, "num_mel_bins", "feature_projection_input_dim", "input_feat_per_channel"
    )
    yield "pixel_values", (1, channels, *image)
    for key in "pixel_values", "pixel_values_videos":
        yield key, (1, frames, channels, *image)
    for shape in (1, 2000), (1, 1, 2000), (1, _setting(config, "max_length"), bins):
        yield "input_values", shape
    for shape in (1, bins, 2 * WIDTH), (1, WIDTH, bins):
        yield "input_features", shape


def _setting(config, *names, default=2):
    parts = [getattr(config, key, None) for key in ("vision_config", *config.sub_configs)]
    found = (getattr(part, name, None) for part in (config, *parts) for name in names)
    return next((value for value in found if value), default)
