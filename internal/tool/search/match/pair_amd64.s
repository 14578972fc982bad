#include "textflag.h"

// SPREAD copies the low byte of AX into all 32 bytes of wide, whose low half is half.
#define SPREAD(half, wide) \
	VMOVD        AX, half; \
	VPBROADCASTB half, wide

// PAIRS sets a bit in bits for each pair among the 32 places from AX+offset.
#define PAIRS(offset, bits) \
	VPCMPEQB  offset(SI)(AX*1), Y0, Y3; \
	VPOR      offset(DI)(AX*1), Y2, Y4; \
	VPCMPEQB  Y1, Y4, Y4;               \
	VPAND     Y4, Y3, Y3;               \
	VPMOVMSKB Y3, bits

// func skipBlocksAVX2(a, b []byte, x, y, mask byte) int
TEXT ·skipBlocksAVX2(SB), NOSPLIT, $0-64
	MOVBLZX x+48(FP), AX
	SPREAD(X0, Y0)
	MOVBLZX y+49(FP), AX
	SPREAD(X1, Y1)
	MOVBLZX mask+50(FP), AX
	SPREAD(X2, Y2)
	MOVQ    a_base+0(FP), SI
	MOVQ    b_base+24(FP), DI
	MOVQ    a_len+8(FP), CX
	ANDQ    $-64, CX
	MOVQ    $-64, AX

	PCALIGN $32

next:
	ADDQ $64, AX
	CMPQ AX, CX
	JEQ  done
	PAIRS(0, BX)
	PAIRS(32, DX)
	SHLQ $32, DX
	ORQ  DX, BX
	JEQ  next
	BSFQ BX, BX
	ADDQ BX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+56(FP)
	RET
