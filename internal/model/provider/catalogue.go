package provider

import (
	_ "embed"
	"fmt"
	"strings"

	"cell/internal/model/llm"
	"cell/internal/state/config"
)

// catalogue has a line for each model at each host. It is searched as it stands,
// so it costs nothing at start-up and microseconds to ask.
//
//go:generate go run ./gen $PI_AI
//go:embed catalogue.tsv
var catalogue string

// earlier has the models that are gone from the catalogue's source, and may still be in use.
//
//go:embed earlier.tsv
var earlier string

// lookUp returns what the catalogue knows of a model. The price and the output
// limit hold only at the host they were listed for; the window and the efforts
// hold anywhere.
func lookUp(host, model string) ModelInfo {
	anywhere, listed := findRow(catalogue, model, "")
	if info, ok := findRow(catalogue, model, host+"\t"); ok {
		return info
	}
	if info, ok := findRow(earlier, model, host+"\t"); ok {
		info.Efforts = anywhere.Efforts
		return info
	}
	if !listed {
		anywhere, _ = findRow(earlier, model, "")
	}
	return ModelInfo{ID: model, Window: anywhere.Window, Efforts: anywhere.Efforts}
}

// findRow finds a model's first row at a host that starts with hostPrefix. As at the
// services, "claude-haiku-4-5" also matches the dated "claude-haiku-4-5-20251001".
func findRow(table, model, hostPrefix string) (ModelInfo, bool) {
	for rest := table; ; {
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
		return parseRow(model, row)
	}
}

// parseRow reads a row from its host on.
func parseRow(model, row string) (ModelInfo, bool) {
	var host, efforts string
	info, columns := ModelInfo{ID: model}, strings.NewReader(row)
	scanPrice := func(p *config.Price) error {
		_, err := fmt.Fscan(columns, &p.Input, &p.Output, &p.CacheRead, &p.CacheWrite)
		return err
	}
	var price config.Price
	if _, err := fmt.Fscan(columns, &host, &info.Window, &info.MaxOutput, &efforts); err != nil {
		return ModelInfo{}, false
	}
	if err := scanPrice(&price); err != nil {
		return ModelInfo{}, false
	}
	if efforts != "-" {
		info.Efforts = llm.Efforts(strings.Split(efforts, ","))
	}
	if price.Input > 0 {
		info.Price = &price
	}
	for columns.Len() > 0 {
		var tier Tier
		if _, err := fmt.Fscan(columns, &tier.Above); err != nil || scanPrice(&tier.Price) != nil {
			return ModelInfo{}, false
		}
		info.Tiers = append(info.Tiers, tier)
	}
	return info, true
}

// Tier is the price of all of a request whose input is above a number of tokens.
type Tier struct {
	Above int
	Price config.Price
}

// priceAt returns the price of a request with so many tokens of input, or nil if it is
// not known. A price from config holds at any size.
func (m *model) priceAt(input int) *config.Price {
	price := m.info().Price
	for _, tier := range m.catalogued.Tiers {
		if input > tier.Above && m.configured.Price == nil {
			price = &tier.Price
		}
	}
	return price
}
