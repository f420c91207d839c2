"""C++ names: demangling, their parts, and the typedefs that architectures spell differently."""
