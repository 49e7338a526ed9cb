// What cudaGL.h needs, for machines without OpenGL's headers.
#pragma once

typedef unsigned int GLenum;
typedef unsigned int GLuint;
