// What cudaEGL.h needs, for machines without EGL's headers.
#pragma once

typedef void* EGLImageKHR;
typedef void* EGLStreamKHR;
typedef void* EGLSyncKHR;
