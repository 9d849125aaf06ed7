package audit

import (
	"strings"

	"github.com/dshlock/dshlock/lock"
)

// command returns a command line for the user to run, with the flag that it
// needs to find the same Harness.
func (p *Project) command(words ...string) string {
	if p.options.HarnessRoot != "" {
		words = append(words, "--harness-root", p.options.HarnessRoot)
	}
	return "dshlock " + shellLine(words)
}

func (p *Project) fetchCommand(pin *lock.Pin, ref string) string {
	words := []string{"fetch", ref}
	if pin != nil {
		if own, _ := p.pinRef(pin); strings.TrimPrefix(own, "refs/tags/") == ref {
			words = words[:1]
		}
	}
	return "dshlock " + shellLine(append(words, p.on(pin)...))
}

func (p *Project) reviewCommand(ref string, pin *lock.Pin) string {
	return p.command(append([]string{"review", ref, "--by", "NAME"}, p.on(pin)...)...)
}

// on returns the flag that selects a pin's channel, unless that is the default.
func (p *Project) on(pin *lock.Pin) []string {
	if pin == nil || p.pins.File == nil || pin == p.pins.File.Default || p.pins.File.Channel(pin.Channel) != pin {
		return nil
	}
	return []string{"--channel", pin.Channel}
}

func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellWord(word)
	}
	return strings.Join(quoted, " ")
}

func shellWord(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
