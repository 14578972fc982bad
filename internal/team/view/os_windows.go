package view

const noWait = 0

func copyOwner(_, _ string) {}
