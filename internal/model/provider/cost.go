package provider

import (
	"context"

	"cell/internal/chat"
)

// Priced asks the server only if neither config nor the catalogue has a price.
func (m *model) Priced(ctx context.Context) bool {
	if m.info().Price == nil {
		m.inquire(ctx, m.name, beforeReply)
	}
	return m.info().Price != nil
}

func (m *model) Cost(used chat.Usage) float64 {
	used.Cost = 0
	priced := chat.Message{Usage: used}
	m.price(&priced)
	return priced.Usage.Cost
}
