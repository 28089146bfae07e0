"""The names of versioned output types, such as `tosa-1.0+fp+bf16`, as ExecuTorch spells them."""

from __future__ import annotations

from dataclasses import dataclass

from torch_mlir_static.errors import InputError

_VERSIONS = ("tosa-1.0", "tosa-1.0.0")
_PROFILES = ("int", "fp")
_EXTENSIONS = {
    **dict.fromkeys(("int16", "int4", "doubleround", "inexactround"), "int"),
    **dict.fromkeys(("bf16", "fp8e4m3", "fp8e5m2", "fft"), "fp"),
    **dict.fromkeys(("controlflow", "variable", "dynamic"), None),
}
"""The profile that each extension needs, if it needs a certain one."""
_ALIASES = {"cf": "controlflow", "var": "variable"}
_LEVEL = "8k"


@dataclass(frozen=True)
class Version:
    """TOSA 1.0 at level 8k, with some profiles and extensions."""

    profiles: tuple[str, ...]
    extensions: tuple[str, ...]

    @staticmethod
    def parse(name: str) -> Version:
        """`name` is in lower case. Without a profile it means both."""
        version, *suffixes = (part.strip() for part in name.split("+"))
        if version not in _VERSIONS:
            raise InputError(
                f"unknown output type {name!r}; the one version of TOSA is tosa-1.0, and suffixes "
                "follow it, as in tosa-1.0+fp"
            )
        given = {_ALIASES.get(suffix, suffix) for suffix in suffixes} - {_LEVEL}
        if unknown := sorted(given - {*_PROFILES, *_EXTENSIONS}):
            known = ", ".join(f"+{suffix}" for suffix in (*_PROFILES, *_EXTENSIONS))
            raise InputError(f"output type {name!r}: unknown suffix +{unknown[0]}; use {known}")
        profiles = tuple(profile for profile in _PROFILES if profile in given) or _PROFILES
        extensions = tuple(extension for extension in _EXTENSIONS if extension in given)
        for extension in extensions:
            if _EXTENSIONS[extension] not in (None, *profiles):
                raise InputError(
                    f"output type {name!r}: +{extension} needs +{_EXTENSIONS[extension]} too"
                )
        return Version(profiles, extensions)

    @property
    def target(self) -> str:
        """The options of MLIR's pass `tosa-attach-target`."""
        profiles = ",".join(f"pro_{profile}" for profile in self.profiles)
        extensions = f" extensions={','.join(self.extensions)}" if self.extensions else ""
        return f"specification_version=1.0 level={_LEVEL} profiles={profiles}{extensions}"

    def __str__(self) -> str:
        profiles = () if self.profiles == _PROFILES else self.profiles
        return "+".join([_VERSIONS[0], *profiles, *self.extensions])
