package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"strings"

	"cell/internal/state/config"
)

// cloud is a service whose address differs for each customer, so that it cannot be a preset.
type cloud struct {
	name        string
	form        string // of its base
	model       string // what it calls a model
	keyVariable string
}

var (
	noCloud cloud
	azure   = cloud{"azure", "https://RESOURCE.openai.azure.com", "DEPLOYMENT", "AZURE_OPENAI_API_KEY"}
	bedrock = cloud{"bedrock", "https://bedrock-mantle.REGION.api.aws", "ID", "AWS_BEARER_TOKEN_BEDROCK"}
	vertex  = cloud{"vertex", "https://aiplatform.googleapis.com/v1/projects/PROJECT/locations/global", "ID", ""}
)

// cloudOf recognises a cloud by its address, or by the provider's name where it is
// reached through a private one. An empty style is one that is yet to be chosen.
func cloudOf(name, base, style string) cloud {
	u, err := url.Parse(base)
	if err != nil {
		return noCloud
	}
	if _, vendor := vendorAt(base); vendor {
		return noCloud
	}
	host := strings.ToLower(u.Hostname())
	claude := style == config.Anthropic || style == ""
	onAzure := strings.HasSuffix(host, ".openai.azure.com") || strings.HasSuffix(host, ".cognitiveservices.azure.com")
	switch {
	case claude && isVertexPath(u.Path):
		return vertex
	case name == bedrock.name, strings.HasPrefix(host, "bedrock-mantle.") && strings.HasSuffix(host, ".api.aws"):
		return bedrock
	case style != config.Anthropic && (name == azure.name || onAzure):
		return azure
	}
	return noCloud
}

// isVertexPath reports whether a path ends in /projects/P/locations/L.
func isVertexPath(p string) bool {
	parts := strings.Split(p, "/")
	n := len(parts)
	return n > 4 && parts[n-4] == "projects" && parts[n-2] == "locations"
}

// completeCloud adds the path to a cloud's bare address, and returns the style that is
// spoken there. Any other base comes back as it is, with no style.
func completeCloud(name, base, style string) (_, usual string) {
	address, query := cutQuery(base)
	u, err := url.Parse(address)
	if err != nil {
		return base, ""
	}
	switch cloudOf(name, base, style) {
	case vertex:
		return base, config.Anthropic
	case bedrock:
		if u.Path == "" && cmp.Or(style, config.Anthropic) == config.Anthropic {
			return address + "/anthropic" + query, config.Anthropic
		}
		if strings.HasSuffix(strings.TrimSuffix(u.Path, "/v1"), "/anthropic") {
			return base, config.Anthropic
		}
	case azure:
		if u.Path == "" || u.Path == "/openai" {
			address = strings.TrimSuffix(address, "/openai") + "/openai"
			if !strings.Contains(query, "api-version=2") { // a dated version is the older API's
				address += "/v1"
			}
		}
		if strings.HasSuffix(strings.TrimSuffix(address, "/v1"), "/openai") {
			return address + query, config.OpenAIResponses
		}
	}
	return base, ""
}

// needsBase explains how to set up the cloud of that name. It is nil for any other name.
func needsBase(name string) error {
	for _, c := range []cloud{azure, bedrock, vertex} {
		if c.name == name {
			return fmt.Errorf("%s needs your address there: add --base %s --model %s", name, c.form, c.model)
		}
	}
	return nil
}

// cloudModel stands in for a cloud's default model. Azure and Vertex do not list what a
// customer may use, so only the address of an Azure deployment names one.
func cloudModel(c cloud, p config.Provider) (string, error) {
	address, _ := cutQuery(Base(p))
	if c == azure && path.Base(path.Dir(address)) == "deployments" {
		return url.PathUnescape(path.Base(address))
	}
	return "", fmt.Errorf("no model is named for %s: use --model %s", p.Name, c.model)
}

// addressVertex makes l's requests as Vertex takes them: the model moves from the body to
// the path, and the version from a header to the body.
func (l *link) addressVertex(model string) error {
	members := map[string]json.RawMessage{"anthropic_version": []byte(`"vertex-2023-10-16"`), "model": []byte("null")}
	if len(l.endpoint.ExtraBody) > 0 {
		if err := json.Unmarshal(l.endpoint.ExtraBody, &members); err != nil {
			return fmt.Errorf("the extra_body of %s is not a JSON object", l.endpoint.Provider)
		}
	}
	body, err := json.Marshal(members)
	l.endpoint.ExtraBody = body
	l.endpoint.Path = "/publishers/anthropic/models/" + url.PathEscape(model) + ":streamRawPredict"
	l.endpoint.Headers["Anthropic-Version"] = ""
	return err
}
