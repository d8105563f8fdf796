package custom

import "time"

// DivideTimeouts shortens every timeout. Loading the functions again with a shorter
// one would compile the WebAssembly again, which takes seconds.
func (f *Functions) DivideTimeouts(by time.Duration) {
	for _, function := range f.byImage {
		function.timeout /= by
	}
}
