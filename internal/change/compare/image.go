package compare

import "regexp"

// reference splits an image into its repository, and a tag and digest that may
// follow. A colon before a slash starts a registry's port, not a tag.
var reference = regexp.MustCompile(`^((?:[^\s@/]+/)*[^\s@/:]+)(?::\w[\w.-]{0,127})?(?:@[a-z0-9]+:[0-9a-fA-F]+)?$`)

// sameRepository reports whether two values are images of one repository.
func sameRepository(a, b any) bool {
	name := repository(a)
	return name != "" && name == repository(b)
}

func repository(value any) string {
	image, _ := value.(string)
	if match := reference.FindStringSubmatch(image); match != nil {
		return match[1]
	}
	return ""
}
