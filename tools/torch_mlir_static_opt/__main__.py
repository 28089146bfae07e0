import sys

from torch_mlir_static_opt import main

sys.exit(main())
