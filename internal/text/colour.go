package text

// Colour is an ANSI code for a colour or a style.
type Colour string

// The colours of the command line.
const (
	Bold   Colour = "1"
	Faint  Colour = "2"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
)

// Painter colours text if it is true.
type Painter bool

// Paint returns s in a colour.
func (p Painter) Paint(c Colour, s string) string {
	if !p || s == "" {
		return s
	}
	return "\x1b[" + string(c) + "m" + s + "\x1b[0m"
}
