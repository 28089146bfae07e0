// Writes an op as text or bytecode. The Python bindings copy each weight on the way.
#include "torch-mlir-static/CAPI/Mlir.h"

#include <string>

namespace {

using Receiver = void (*)(MlirStringRef);

/// Gathers small pieces, so that Python is called seldom, and hands large ones on where they lie.
struct Sink {
  static constexpr size_t largePiece = 1 << 16;

  Receiver receive;
  std::string gathered = {};

  void flush() {
    if (!gathered.empty())
      receive({gathered.data(), gathered.size()});
    gathered.clear();
  }

  static void write(MlirStringRef piece, void *self) {
    Sink &sink = *static_cast<Sink *>(self);
    if (sink.gathered.size() + piece.length >= largePiece)
      sink.flush();
    if (piece.length >= largePiece)
      sink.receive(piece);
    else
      sink.gathered.append(piece.data, piece.length);
  }
};

} // namespace

extern "C" __attribute__((visibility("default"))) void
tmsWrite(MlirOperation op, bool asBytecode, bool withLocations, bool generic, Receiver receive) {
  Sink sink{receive};
  if (asBytecode) {
    mlirOperationWriteBytecode(op, Sink::write, &sink);
  } else {
    MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
    mlirOpPrintingFlagsEnableDebugInfo(flags, withLocations, /*prettyForm=*/false);
    mlirOpPrintingFlagsElideLargeResourceString(flags, 0); // ir/printing.py streams them.
    if (generic)
      mlirOpPrintingFlagsPrintGenericOpForm(flags);
    mlirOperationPrintWithFlags(op, flags, Sink::write, &sink);
    mlirOpPrintingFlagsDestroy(flags);
  }
  sink.flush();
}
