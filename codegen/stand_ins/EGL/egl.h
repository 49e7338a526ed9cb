// What cudaEGL.h needs, for machines without EGL's headers.
#pragma once

typedef int EGLint;
