package provider

import "testing"

func TestAModelThatTheSourceDroppedKeepsItsWindowAndPrice(t *testing.T) {
	t.Parallel()
	info := lookUp("api.anthropic.com", "claude-sonnet-4-5")
	if info.Window != 200_000 || info.Price == nil || info.Price.Input != 3 {
		t.Errorf("got %+v", info)
	}
}
