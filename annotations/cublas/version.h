// CUBLAS_VERSION is an expression, and `version_macro` must be a plain number.
#pragma once

#include <cublasLt.h>

#if CUBLAS_VERSION == 130100
#define CUDUMP_CUBLAS_VERSION 130100
#else
#define CUDUMP_CUBLAS_VERSION 0
#endif
