// What cudaVDPAU.h needs, for machines without VDPAU's headers.
#pragma once

typedef unsigned int VdpDevice;
typedef unsigned int VdpOutputSurface;
typedef unsigned int VdpVideoSurface;
typedef int VdpGetProcAddress(VdpDevice device, unsigned int function, void** pointer);
