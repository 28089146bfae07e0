"""Compile the real MiniLM to static TOSA, run that on the CPU, and compare it with PyTorch."""

import argparse
import re
import sys

import torch
from transformers import AutoModel

import torch_mlir_static as tms

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TOLERANCE = 1e-4


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", dest="output", help="also save the TOSA, as .mlir or .mlirbc")
    output = parser.parse_args().output

    torch.manual_seed(0)
    model = AutoModel.from_pretrained(MODEL).eval()
    tokens = torch.randint(2, (1, 128))

    compiled = tms.compile(model, (tokens,), static=True, output_type="tosa")
    if output:
        compiled.save(output)

    text = compiled.module.operation.get_asm(large_elements_limit=0, large_resource_limit=0)
    dynamic = len(re.findall(r"tensor<[^>]*[?*]", text))
    print(next(line.strip() for line in text.splitlines() if "func.func" in line))
    print(f"{text.count('= tosa.')} TOSA ops, {dynamic} dynamic types")

    verification = compiled.verify()
    if verification.distance is None:
        print(verification, file=sys.stderr)
        return 1
    print(f"largest distance from eager PyTorch: {verification.distance:.1e}")
    return 0 if verification.ok and verification.distance < TOLERANCE and not dynamic else 1


if __name__ == "__main__":
    sys.exit(main())
