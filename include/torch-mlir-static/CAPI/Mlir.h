// The part of MLIR's and torch-mlir's C API that we call. The torch-mlir wheel exports these
// functions but ships no headers.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

// clang-format off
struct MlirAttribute { const void *ptr; };
struct MlirBlock { void *ptr; };
struct MlirContext { void *ptr; };
struct MlirDiagnostic { void *ptr; };
struct MlirDialect { void *ptr; };
struct MlirDialectHandle { const void *ptr; };
struct MlirExternalPass { void *ptr; };
struct MlirIdentifier { const void *ptr; };
struct MlirLocation { const void *ptr; };
struct MlirModule { const void *ptr; };
struct MlirOpOperand { void *ptr; };
struct MlirOpPassManager { void *ptr; };
struct MlirOpPrintingFlags { void *ptr; };
struct MlirOperation { void *ptr; };
struct MlirPass { void *ptr; };
struct MlirPassManager { void *ptr; };
struct MlirRegion { void *ptr; };
struct MlirType { const void *ptr; };
struct MlirTypeID { const void *ptr; };
struct MlirValue { const void *ptr; };

struct MlirLogicalResult { int8_t value; };
struct MlirNamedAttribute { MlirIdentifier name; MlirAttribute attribute; };
struct MlirStringRef { const char *data; size_t length; };
// clang-format on

using MlirStringCallback = void (*)(MlirStringRef, void *);

struct MlirOperationState {
  MlirStringRef name;
  MlirLocation location;
  intptr_t nResults;
  MlirType *results;
  intptr_t nOperands;
  MlirValue *operands;
  intptr_t nRegions;
  MlirRegion *regions;
  intptr_t nSuccessors;
  MlirBlock *successors;
  intptr_t nAttributes;
  MlirNamedAttribute *attributes;
  bool enableResultTypeInference;
};

struct MlirExternalPassCallbacks {
  void (*construct)(void *);
  void (*destruct)(void *);
  MlirLogicalResult (*initialize)(MlirContext, void *);
  void *(*clone)(void *);
  void (*run)(MlirOperation, MlirExternalPass, void *);
};

// Contexts and modules.
MlirContext mlirContextCreateWithThreading(bool);
MlirDialectHandle mlirGetDialectHandle__func__();
MlirDialectHandle mlirGetDialectHandle__torch__();
MlirDialect mlirDialectHandleLoadDialect(MlirDialectHandle, MlirContext);
MlirModule mlirModuleCreateParse(MlirContext, MlirStringRef);
MlirModule mlirModuleCreateParseFromFile(MlirContext, MlirStringRef);
MlirOperation mlirModuleGetOperation(MlirModule);
MlirIdentifier mlirIdentifierGet(MlirContext, MlirStringRef);
MlirStringRef mlirIdentifierStr(MlirIdentifier);

// Diagnostics.
enum MlirDiagnosticSeverity : int { MlirDiagnosticError };
using MlirDiagnosticHandler = MlirLogicalResult (*)(MlirDiagnostic, void *);
uint64_t mlirContextAttachDiagnosticHandler(MlirContext, MlirDiagnosticHandler, void *,
                                            void (*)(void *));
void mlirContextDetachDiagnosticHandler(MlirContext, uint64_t);
MlirLocation mlirDiagnosticGetLocation(MlirDiagnostic);
MlirDiagnosticSeverity mlirDiagnosticGetSeverity(MlirDiagnostic);
void mlirDiagnosticPrint(MlirDiagnostic, MlirStringCallback, void *);

// Operations.
MlirOperationState mlirOperationStateGet(MlirStringRef, MlirLocation);
void mlirOperationStateAddAttributes(MlirOperationState *, intptr_t, const MlirNamedAttribute *);
void mlirOperationStateAddOperands(MlirOperationState *, intptr_t, const MlirValue *);
void mlirOperationStateAddResults(MlirOperationState *, intptr_t, const MlirType *);
MlirOperation mlirOperationCreate(MlirOperationState *);
MlirOperation mlirOperationClone(MlirOperation);
void mlirOperationDestroy(MlirOperation);
MlirNamedAttribute mlirOperationGetAttribute(MlirOperation, intptr_t);
MlirAttribute mlirOperationGetAttributeByName(MlirOperation, MlirStringRef);
MlirBlock mlirOperationGetBlock(MlirOperation);
MlirContext mlirOperationGetContext(MlirOperation);
MlirLocation mlirOperationGetLocation(MlirOperation);
MlirIdentifier mlirOperationGetName(MlirOperation);
MlirOperation mlirOperationGetNextInBlock(MlirOperation);
intptr_t mlirOperationGetNumAttributes(MlirOperation);
intptr_t mlirOperationGetNumOperands(MlirOperation);
intptr_t mlirOperationGetNumRegions(MlirOperation);
intptr_t mlirOperationGetNumResults(MlirOperation);
MlirValue mlirOperationGetOperand(MlirOperation, intptr_t);
MlirOperation mlirOperationGetParentOperation(MlirOperation);
MlirRegion mlirOperationGetRegion(MlirOperation, intptr_t);
MlirValue mlirOperationGetResult(MlirOperation, intptr_t);
bool mlirOperationIsBeforeInBlock(MlirOperation, MlirOperation);
void mlirOperationMoveBefore(MlirOperation, MlirOperation);
void mlirOperationPrint(MlirOperation, MlirStringCallback, void *);
void mlirOperationSetOperand(MlirOperation, intptr_t, MlirValue);

// Output.
MlirOpPrintingFlags mlirOpPrintingFlagsCreate();
void mlirOpPrintingFlagsDestroy(MlirOpPrintingFlags);
void mlirOpPrintingFlagsElideLargeResourceString(MlirOpPrintingFlags, intptr_t);
void mlirOpPrintingFlagsEnableDebugInfo(MlirOpPrintingFlags, bool enable, bool prettyForm);
void mlirOpPrintingFlagsPrintGenericOpForm(MlirOpPrintingFlags);
void mlirOperationPrintWithFlags(MlirOperation, MlirOpPrintingFlags, MlirStringCallback, void *);
void mlirOperationWriteBytecode(MlirOperation, MlirStringCallback, void *);

// Regions and blocks.
MlirBlock mlirRegionGetFirstBlock(MlirRegion);
MlirValue mlirBlockGetArgument(MlirBlock, intptr_t);
MlirOperation mlirBlockGetFirstOperation(MlirBlock);
MlirBlock mlirBlockGetNextInRegion(MlirBlock);
intptr_t mlirBlockGetNumArguments(MlirBlock);
MlirOperation mlirBlockGetParentOperation(MlirBlock);
MlirOperation mlirBlockGetTerminator(MlirBlock);
void mlirBlockInsertOwnedOperationBefore(MlirBlock, MlirOperation, MlirOperation);

// Values and their uses.
MlirBlock mlirBlockArgumentGetOwner(MlirValue);
MlirOperation mlirOpResultGetOwner(MlirValue);
MlirOpOperand mlirValueGetFirstUse(MlirValue);
MlirLocation mlirValueGetLocation(MlirValue);
MlirType mlirValueGetType(MlirValue);
bool mlirValueIsAOpResult(MlirValue);
void mlirValueReplaceAllUsesOfWith(MlirValue, MlirValue);
void mlirValueSetType(MlirValue, MlirType);
MlirOpOperand mlirOpOperandGetNextUse(MlirOpOperand);
unsigned mlirOpOperandGetOperandNumber(MlirOpOperand);
MlirOperation mlirOpOperandGetOwner(MlirOpOperand);

// Builtin types.
MlirContext mlirTypeGetContext(MlirType);
MlirType mlirTypeParseGet(MlirContext, MlirStringRef);
void mlirTypePrint(MlirType, MlirStringCallback, void *);
bool mlirTypeIsAF32(MlirType);
bool mlirTypeIsAInteger(MlirType);
unsigned mlirIntegerTypeGetWidth(MlirType);
bool mlirIntegerTypeIsUnsigned(MlirType);
MlirType mlirF64TypeGet(MlirContext);
MlirType mlirIntegerTypeGet(MlirContext, unsigned);
MlirType mlirRankedTensorTypeGet(intptr_t, const int64_t *, MlirType, MlirAttribute);
MlirType mlirShapedTypeGetElementType(MlirType);
int64_t mlirShapedTypeGetDimSize(MlirType, intptr_t);
int64_t mlirShapedTypeGetRank(MlirType);

// Builtin attributes.
MlirType mlirAttributeGetType(MlirAttribute);
bool mlirAttributeIsABool(MlirAttribute);
bool mlirAttributeIsADenseElements(MlirAttribute);
bool mlirAttributeIsADenseResourceElements(MlirAttribute);
bool mlirAttributeIsAFlatSymbolRef(MlirAttribute);
bool mlirAttributeIsAFloat(MlirAttribute);
bool mlirAttributeIsAInteger(MlirAttribute);
bool mlirAttributeIsAString(MlirAttribute);
MlirAttribute mlirBoolAttrGet(MlirContext, int);
bool mlirBoolAttrGetValue(MlirAttribute);
MlirAttribute mlirDenseElementsAttrRawBufferGet(MlirType, size_t, const void *);
const void *mlirDenseElementsAttrGetRawData(MlirAttribute);
bool mlirDenseElementsAttrIsSplat(MlirAttribute);
MlirStringRef mlirFlatSymbolRefAttrGetValue(MlirAttribute);
MlirAttribute mlirFloatAttrDoubleGet(MlirContext, MlirType, double);
double mlirFloatAttrGetValueDouble(MlirAttribute);
MlirAttribute mlirIntegerAttrGet(MlirType, int64_t);
int64_t mlirIntegerAttrGetValueSInt(MlirAttribute);
MlirAttribute mlirStringAttrGet(MlirContext, MlirStringRef);
MlirStringRef mlirStringAttrGetValue(MlirAttribute);

// Passes.
MlirPass mlirCreateExternalPass(MlirTypeID, MlirStringRef name, MlirStringRef argument,
                                MlirStringRef description, MlirStringRef opName, intptr_t,
                                MlirDialectHandle *, MlirExternalPassCallbacks, void *);
void mlirOpPassManagerAddOwnedPass(MlirOpPassManager, MlirPass);
MlirOpPassManager mlirOpPassManagerGetNestedUnder(MlirOpPassManager, MlirStringRef);
MlirOpPassManager mlirPassManagerGetAsOpPassManager(MlirPassManager);
MlirLogicalResult mlirPassManagerRunOnOp(MlirPassManager, MlirOperation);
MlirTypeID mlirTypeIDCreate(const void *);

// Torch types.
MlirType torchMlirTorchBoolTypeGet(MlirContext);
MlirType torchMlirTorchFloatTypeGet(MlirContext);
MlirType torchMlirTorchIntTypeGet(MlirContext);
MlirType torchMlirTorchNoneTypeGet(MlirContext);
MlirType torchMlirTorchListTypeGet(MlirType);
MlirType torchMlirTorchListTypeGetContainedType(MlirType);
MlirType torchMlirTorchNonValueTensorTypeGetDtype(MlirType);
int64_t torchMlirTorchNonValueTensorTypeGetRank(MlirType);
int64_t torchMlirTorchNonValueTensorTypeGetSizes(MlirType, int64_t *);
bool torchMlirTorchNonValueTensorTypeHasDtype(MlirType);
bool torchMlirTorchNonValueTensorTypeHasSizes(MlirType);
size_t torchMlirTorchTupleTypeGetNumTypes(MlirType);
MlirType torchMlirTorchTupleTypeGetType(MlirType, intptr_t);
MlirType torchMlirTorchValueTensorTypeGet(MlirContext, intptr_t, const int64_t *, MlirType);
MlirType torchMlirTorchValueTensorTypeGetDtype(MlirType);
int64_t torchMlirTorchValueTensorTypeGetRank(MlirType);
int64_t torchMlirTorchValueTensorTypeGetSizes(MlirType, int64_t *);
bool torchMlirTorchValueTensorTypeHasDtype(MlirType);
bool torchMlirTorchValueTensorTypeHasSizes(MlirType);
bool torchMlirTypeIsATorchBool(MlirType);
bool torchMlirTypeIsATorchDevice(MlirType);
bool torchMlirTypeIsATorchFloat(MlirType);
bool torchMlirTypeIsATorchInt(MlirType);
bool torchMlirTypeIsATorchList(MlirType);
bool torchMlirTypeIsATorchNonValueTensor(MlirType);
bool torchMlirTypeIsATorchNone(MlirType);
bool torchMlirTypeIsATorchNumber(MlirType);
bool torchMlirTypeIsATorchString(MlirType);
bool torchMlirTypeIsATorchTuple(MlirType);
bool torchMlirTypeIsATorchValueTensor(MlirType);
bool torchMlirTypeIsValidSubtype(MlirType, MlirType);
}
