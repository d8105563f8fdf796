package lock

// Images pins the images of a folder.
type Images struct {
	// Set shares these pins among its folders. It is absent for a lone Hydration.
	Set string `json:"set,omitempty"`
	// Refresh is the value that the spec's refresh had when the pins were resolved.
	Refresh string  `json:"refresh,omitempty"`
	Pins    []Image `json:"pins,omitempty"`
}

// Image pins a tag, which is the output's own or was chosen from Range.
type Image struct {
	Name   string `json:"name"`
	Range  string `json:"range,omitempty"`
	Tag    string `json:"tag"`
	Digest string `json:"digest"`
}
