cmake_minimum_required(VERSION 3.20)
project(TorchMLIRStatic LANGUAGES CXX)

option(TMS_WERROR "Treat warnings as errors" OFF)
option(TMS_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c
          "import torch_mlir; print(next(iter(torch_mlir.__path__)), end='')"
  OUTPUT_VARIABLE TORCH_MLIR_DIR COMMAND_ERROR_IS_FATAL ANY)
set(TORCH_MLIR_LIBRARY
    "${TORCH_MLIR_DIR}/_mlir_libs/libTorchMLIRAggregateCAPI${CMAKE_SHARED_LIBRARY_SUFFIX}")

add_custom_command(
  OUTPUT ShapeLibraryText.cpp
  COMMAND Python::Interpreter "${PROJECT_SOURCE_DIR}/cmake/embed_shape_library.py"
          "${TORCH_MLIR_LIBRARY}" ShapeLibraryText.cpp
  DEPENDS cmake/embed_shape_library.py "${TORCH_MLIR_LIBRARY}")

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS lib/*.cpp)
add_library(TorchMLIRStatic MODULE ${SOURCES} ShapeLibraryText.cpp)
target_include_directories(TorchMLIRStatic PRIVATE include)
target_compile_features(TorchMLIRStatic PRIVATE cxx_std_20)
# A fused multiply-add that we did not write would round differently from eager.
target_compile_options(TorchMLIRStatic PRIVATE -Wall -Wextra -ffp-contract=off)
target_precompile_headers(TorchMLIRStatic PRIVATE
  <algorithm> <cmath> <functional> <map> <memory> <optional> <span> <string> <unordered_map>
  <unordered_set> <utility> <variant> <vector>)
# Python loads torch-mlir's library first, so the plugin needs no path to it.
target_link_libraries(TorchMLIRStatic PRIVATE "${TORCH_MLIR_LIBRARY}")
set_target_properties(TorchMLIRStatic PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  CXX_SCAN_FOR_MODULES OFF
  SKIP_BUILD_RPATH ON)

if(TMS_WERROR)
  target_compile_options(TorchMLIRStatic PRIVATE -Werror)
endif()
if(TMS_SANITIZE)
  set(SANITIZERS -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(TorchMLIRStatic PRIVATE ${SANITIZERS} -D_GLIBCXX_ASSERTIONS)
  target_link_options(TorchMLIRStatic PRIVATE ${SANITIZERS})
endif()

install(TARGETS TorchMLIRStatic DESTINATION torch_mlir_static)

# Runs the lit suite on this build of the plugin. The Python package must be installed.
add_custom_target(check
  COMMAND "${CMAKE_COMMAND}" -E env "TORCH_MLIR_STATIC_PLUGIN=$<TARGET_FILE:TorchMLIRStatic>"
          "${Python_EXECUTABLE}" -c "from lit.main import main; main()"
          -sv "${PROJECT_SOURCE_DIR}/test"
  DEPENDS TorchMLIRStatic
  USES_TERMINAL VERBATIM)
