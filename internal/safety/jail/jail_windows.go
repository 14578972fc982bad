package jail

import "cell/internal/sys/proc"

// Main handles nothing, as only Linux has a helper.
func Main([]string) (code int, handled bool) { return 0, false }

func levels() []Level                                  { return nil }
func describe(Level) string                            { return "" }
func newRunner(Level, bool, func() policy) proc.Runner { return refuser{} }
