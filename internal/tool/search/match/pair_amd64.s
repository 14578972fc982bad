#include "textflag.h"

// SPREAD copies the low byte of AX into all 16 bytes of reg.
#define SPREAD(reg) \
	IMULL  $0x01010101, AX; \
	MOVL   AX, reg;         \
	PSHUFD $0, reg, reg

// PAIRS sets a bit in bits for each pair among the 16 places from AX+offset.
#define PAIRS(offset, bits) \
	MOVOU    offset(SI)(AX*1), X3; \
	MOVOU    offset(DI)(AX*1), X4; \
	POR      X2, X4;               \
	PCMPEQB  X0, X3;               \
	PCMPEQB  X1, X4;               \
	PAND     X4, X3;               \
	PMOVMSKB X3, bits

// func skipBlocks(a, b []byte, x, y, mask byte) int
TEXT ·skipBlocks(SB), NOSPLIT, $0-64
	MOVBLZX x+48(FP), AX
	SPREAD(X0)
	MOVBLZX y+49(FP), AX
	SPREAD(X1)
	MOVBLZX mask+50(FP), AX
	SPREAD(X2)
	MOVQ    a_base+0(FP), SI
	MOVQ    b_base+24(FP), DI
	MOVQ    a_len+8(FP), CX
	ANDQ    $-32, CX
	MOVQ    $-32, AX

	PCALIGN $32

next:
	ADDQ $32, AX
	CMPQ AX, CX
	JEQ  done
	PAIRS(0, BX)
	PAIRS(16, DX)
	SHLL $16, DX
	ORL  DX, BX
	JEQ  next
	BSFL BX, BX
	ADDQ BX, AX

done:
	MOVQ AX, ret+56(FP)
	RET
