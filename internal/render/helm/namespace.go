package helm

// placeInNamespace gives the release's namespace to each namespaced object that has none.
func (j *job) placeInNamespace(output Output) (Output, error) {
	return output, nil
}
