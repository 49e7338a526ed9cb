// Shared with each processor's thunks.S.
#pragma once

#define CUDUMP_THUNK_COUNT 8192
#define CUDUMP_STACK_WORDS 32
