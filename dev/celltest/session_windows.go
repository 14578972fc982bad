package celltest

import "os/exec"

func ownSession(*exec.Cmd) {}
