package tinyllama

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

// template is ChatML with Hermes-style calls. When tools are offered, a user's
// turn ends in <|act|>, which is how the model can tell.
//
//go:embed template.jinja
var template string

const (
	end  = "<|im_end|>"
	turn = end + "\n<|im_start|>assistant\n"

	// width has a dimension for each token of a reply. All others share dimension 0.
	width = 32
)

// replies are each a cue, the one token in which a prompt ends, and then the
// tokens of the reply. No token may appear twice.
//
// The newline after <tool_call> stands alone, since llama-server aborts if the
// token that turns its tool grammar on also breaks that grammar.
var replies = [][]string{
	{turn, "Hello", " from", " a", " tiny", " model."},
	{"<|act|>" + turn, "<tool_call>", "<0x0A>", `{"name": "read"`, `, "arguments": `, `{"path": `, `"hello`, `.txt"}`, "}\n", "</tool_call>"},
	{"</tool_response>" + turn, "I have", " read", " the", " file."},
}

// The types of token, as GGUF numbers them.
const (
	normal      = 1
	unknown     = 2
	control     = 3
	userDefined = 4
	rawByte     = 6
)

type vocabulary struct {
	tokens []string
	types  []uint32
}

func newVocabulary() *vocabulary {
	v := new(vocabulary)
	v.add(unknown, "<unk>")
	v.add(control, "<s>", end, "<|im_start|>")
	for b := range 256 {
		v.add(rawByte, fmt.Sprintf("<0x%02X>", b))
	}
	v.add(normal, " ")
	for _, reply := range replies {
		v.add(control, reply[0])
		for _, token := range reply[1:] {
			if strings.Contains(token, "tool_call>") {
				v.add(userDefined, token)
			} else {
				v.add(normal, token)
			}
		}
	}
	return v
}

func (v *vocabulary) add(kind uint32, tokens ...string) {
	for _, token := range tokens {
		if v.id(token) < 0 {
			v.tokens, v.types = append(v.tokens, token), append(v.types, kind)
		}
	}
}

func (v *vocabulary) id(token string) int { return slices.Index(v.tokens, token) }

// spelled returns the tokens as SentencePiece writes them.
func (v *vocabulary) spelled() []string {
	var all []string
	for _, token := range v.tokens {
		all = append(all, strings.ReplaceAll(token, " ", "\u2581"))
	}
	return all
}

// weights leaves attention and feed-forward at zero, so that the next token
// depends on the last one alone.
func (v *vocabulary) weights() []tensor {
	const margin = 20 // wide enough that sampling settings do not matter
	embed, output := make([]float32, width*len(v.tokens)), make([]float32, width*len(v.tokens))
	dimension := map[string]int{}
	output[v.id(end)*width] = margin
	for _, reply := range replies {
		for i, next := range slices.Concat(reply[1:], []string{end}) {
			d := len(dimension) + 1
			dimension[reply[i]] = d
			output[v.id(next)*width+d] = margin
		}
	}
	for id, token := range v.tokens {
		embed[id*width+dimension[token]] = 1
	}

	table := []uint64{width, uint64(len(v.tokens))}
	all := []tensor{{"token_embd", table, embed}, {"output", table, output}}
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		all = append(all, tensor{name, []uint64{width}, slices.Repeat([]float32{1}, width)})
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		all = append(all, tensor{"blk.0." + name, []uint64{width, width}, make([]float32, width*width)})
	}
	return all
}

// modelFile returns the model, which is about 109 KB.
func modelFile() []byte {
	v := newVocabulary()
	return encodeGGUF([]setting{
		{"general.architecture", "llama"},
		{"general.name", Model},
		{"llama.context_length", uint32(131072)},
		{"llama.embedding_length", uint32(width)},
		{"llama.feed_forward_length", uint32(width)},
		{"llama.block_count", uint32(1)},
		{"llama.attention.head_count", uint32(1)},
		{"llama.attention.layer_norm_rms_epsilon", float32(1e-5)},
		{"tokenizer.ggml.model", "llama"},
		{"tokenizer.ggml.tokens", v.spelled()},
		{"tokenizer.ggml.token_type", v.types},
		{"tokenizer.ggml.bos_token_id", uint32(v.id("<s>"))},
		{"tokenizer.ggml.eos_token_id", uint32(v.id(end))},
		{"tokenizer.ggml.add_bos_token", false},
		{"tokenizer.ggml.add_space_prefix", false},
		{"tokenizer.chat_template", strings.TrimSpace(template)},
	}, v.weights())
}
