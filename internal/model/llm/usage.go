package llm

import "github.com/tidwall/gjson"

// Charge returns what a usage object says that the request cost, in US dollars, or zero.
// With the user's own upstream key, OpenRouter's cost is only its fee.
func Charge(usage gjson.Result) float64 {
	cost := usage.Get("cost").Num
	if usage.Get("is_byok").Bool() {
		cost += usage.Get("cost_details.upstream_inference_cost").Num
	}
	if cost < 0 || cost > 1e6 { // not a price, and perhaps too large to store
		return 0
	}
	return cost
}
