"""`--help` and `--list-passes`: torch-mlir's text with our passes added."""

import re
import sys

from torch_mlir_static_opt import binary, table
from torch_mlir_static_opt.command import DEBUG_FLAGS


def print_help(flag: str) -> int:
    done = binary.call([f"--{flag}"])
    text = done.stdout.decode()
    # Ours go before the first torch-mlir pass, in its columns.
    if first := re.search(r"^( +)--canonicalize +(?=-)", text, re.MULTILINE):
        indent, width = first[1], len(first[0])
        lines = []
        for name, found in sorted({**table.OWN, **table.of_compile()}.items()):
            if name != "canonicalize":
                lines.append(f"{indent}--{name}".ljust(width) + f"-   {found.summary}\n")
                lines += [
                    f"{indent}  --{key}=<{option.kind}>".ljust(width) + f"- {option.summary}\n"
                    for key, option in found.options.items()
                    if name in table.OWN
                ]
        text = text[: first.start()] + "".join(lines) + text[first.start() :]
    if flag != "list-passes":
        text += "Debugging the plugin's rewrites:\n"
        text += "".join(f"  --{name:<28} - {summary}\n" for name, summary in DEBUG_FLAGS.items())
    sys.stdout.write(text)
    sys.stderr.buffer.write(done.stderr)
    return done.returncode
