"""Writes torch-mlir's shape and dtype functions as a C++ string: `embed_shape_library.py SO CPP`.

torch-mlir keeps them as one piece of IR text in its shared library. Its `torch-reify-*` passes
parse all of it on each run, about 0.06 s; with the text at hand we parse only what an op needs.
"""

import mmap
import sys
from pathlib import Path


def main(library: Path, output: Path) -> None:
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        inside = data.find(b'func.func @"__torch_mlir_shape_fn.')
        if inside < 0:
            sys.exit(f"{library} holds no shape library")
        text = data[data.rfind(b"\0", 0, inside) + 1 : data.find(b"\0", inside)].decode()
    output.write_text(
        "#include <string_view>\n"
        "namespace tms {\n"
        f'static const char text[] = R"library({text})library";\n'
        "extern const std::string_view shapeLibraryText(text, sizeof text - 1);\n"
        "}\n"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
