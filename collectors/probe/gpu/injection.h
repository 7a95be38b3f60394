// Starts measuring the GPUs, when the CUDA driver loads the library that CUDA_INJECTION64_PATH names.
#pragma once

// Returns NULL.
__attribute__((visibility("hidden"))) void *injection_start(void);
