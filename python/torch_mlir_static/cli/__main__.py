"""`python -m torch_mlir_static.cli`."""

from torch_mlir_static.cli import main

raise SystemExit(main())
