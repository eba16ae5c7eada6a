// Kernel authors write `#define N 512` above their includes, and Boost uses such names for template parameters. So save
// and undefine them until restore_macros.inc. The library's own code avoids these names.
// The same is done for `min` and `max`, which windows.h defines.
#ifndef __CUDACC_RTC__  // NVRTC could not bring them back
#pragma push_macro("A")
#undef A
#pragma push_macro("B")
#undef B
#pragma push_macro("C")
#undef C
#pragma push_macro("E")
#undef E
#pragma push_macro("F")
#undef F
#pragma push_macro("G")
#undef G
#pragma push_macro("I")
#undef I
#pragma push_macro("J")
#undef J
#pragma push_macro("K")
#undef K
#pragma push_macro("L")
#undef L
#pragma push_macro("M")
#undef M
#pragma push_macro("N")
#undef N
#pragma push_macro("P")
#undef P
#pragma push_macro("Q")
#undef Q
#pragma push_macro("R")
#undef R
#pragma push_macro("S")
#undef S
#pragma push_macro("T")
#undef T
#pragma push_macro("U")
#undef U
#pragma push_macro("V")
#undef V
#pragma push_macro("W")
#undef W
#pragma push_macro("X")
#undef X
#pragma push_macro("Z")
#undef Z
#pragma push_macro("L1")
#undef L1
#pragma push_macro("L2")
#undef L2
#pragma push_macro("min")
#undef min
#pragma push_macro("max")
#undef max
#endif
