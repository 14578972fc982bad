//go:build !linux

package jail

import (
	"errors"

	"cell/internal/sys/proc"
)

func openOverlay(Options, string) (proc.Runner, string, error) {
	return nil, "", errors.New("only Linux has overlays")
}
