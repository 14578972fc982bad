package term

import (
	"unicode"

	uv "github.com/charmbracelet/ultraviolet"
)

// These ask the terminal to tell Shift+Enter from Enter, and to stop. Each holds both
// xterm's modifyOtherKeys and kitty's protocol; a terminal ignores what it does not know.
// Kitty's flags are 1, to tell keys apart, and 4, to add a key's place on a US keyboard.
const (
	reportKeys   = "\x1b[>4;2m\x1b[>5u"
	unreportKeys = "\x1b[<u\x1b[>4m"
)

// usualKey undoes the distinctions that reportKeys brings and cell has no use for, such
// as between Ctrl+[ and Esc, so that a key has one name in every terminal.
func usualKey(key uv.Key) uv.Key {
	key.Mod &^= uv.ModCapsLock | uv.ModNumLock | uv.ModScrollLock
	if key.Code > unicode.MaxASCII && unicode.IsLetter(key.Code) && key.BaseCode != 0 {
		key.Code = key.BaseCode // Ctrl+С on a Russian keyboard is Ctrl+C
	}
	key.BaseCode, key.Code = 0, offKeypad(key.Code)

	if key.Mod.Contains(uv.ModCtrl) && (unicode.IsLetter(key.Code) || key.Code == '_') {
		key.Code, key.Mod = unicode.ToLower(key.Code), key.Mod&^uv.ModShift
	}
	if key.Mod == uv.ModCtrl {
		switch key.Code {
		case 'm', uv.KeyEnter:
			return uv.Key{Code: uv.KeyEnter}
		case 'i':
			return uv.Key{Code: uv.KeyTab}
		case '[':
			return uv.Key{Code: uv.KeyEscape}
		}
	}
	return key
}

// offKeypad returns the key that a key of the keypad stands for.
func offKeypad(code rune) rune {
	switch code {
	case uv.KeyKpEnter:
		return uv.KeyEnter
	case uv.KeyKpLeft:
		return uv.KeyLeft
	case uv.KeyKpRight:
		return uv.KeyRight
	case uv.KeyKpUp:
		return uv.KeyUp
	case uv.KeyKpDown:
		return uv.KeyDown
	case uv.KeyKpHome:
		return uv.KeyHome
	case uv.KeyKpEnd:
		return uv.KeyEnd
	case uv.KeyKpPgUp:
		return uv.KeyPgUp
	case uv.KeyKpPgDown:
		return uv.KeyPgDown
	case uv.KeyKpDelete:
		return uv.KeyDelete
	}
	return code
}
