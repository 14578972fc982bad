package provider

import (
	_ "embed"
	"fmt"
	"strings"

	"cell/internal/state/config"
)

// catalogue has a line for each model at each host. It is searched as it stands,
// so it costs nothing at start-up and microseconds to ask.
//
//go:generate go run ./gen
//go:embed catalogue.tsv
var catalogue string

// lookUp returns what the catalogue knows of a model. The price and the output
// limit hold only at the host they were listed for; the window holds anywhere.
func lookUp(host, model string) ModelInfo {
	if info, ok := findRow(model, host+"\t"); ok {
		return info
	}
	info, _ := findRow(model, "")
	return ModelInfo{ID: model, Window: info.Window}
}

// findRow finds a model's first row at a host that starts with hostPrefix. As at the
// services, "claude-haiku-4-5" also matches the dated "claude-haiku-4-5-20251001".
func findRow(model, hostPrefix string) (ModelInfo, bool) {
	for rest := catalogue; ; {
		var found bool
		_, rest, found = strings.Cut(rest, "\n"+model)
		if !found {
			return ModelInfo{}, false
		}
		line, _, _ := strings.Cut(rest, "\n")
		suffix, row, _ := strings.Cut(line, "\t")
		dated := len(suffix) == len("-20060102") && strings.HasPrefix(suffix, "-20")
		if suffix != "" && !dated || !strings.HasPrefix(row, hostPrefix) {
			continue
		}
		var host string
		var price config.Price
		info := ModelInfo{ID: model}
		_, err := fmt.Sscan(row, &host, &info.Window, &info.MaxOutput, &price.Input, &price.Output,
			&price.CacheRead, &price.CacheWrite)
		if price.Input > 0 {
			info.Price = &price
		}
		return info, err == nil
	}
}
