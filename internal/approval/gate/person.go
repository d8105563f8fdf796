package gate

import (
	"path"
	"regexp"
	"strings"
)

// session matches an AWS user name whose last part its caller has chosen. Its groups are
// all before that part, the partition, the account and the role.
var session = regexp.MustCompile(`^(.*?arn:(aws[a-z-]*):sts::(\d+):(?:assumed-role/([^/]+)|federated-user))/`)

// person returns who stands behind a user name. named are the roles whose sessions an
// identity provider names.
func person(name string, named []string) string {
	parts := session.FindStringSubmatch(name)
	if parts == nil {
		return name
	}
	account, role := "arn:"+parts[2]+":iam::"+parts[3]+":role/", parts[4]
	for _, arn := range named {
		// A session's name leaves out the role's path.
		if matches, _ := path.Match(path.Base(arn), role); matches && role != "" && strings.HasPrefix(arn, account) {
			return name
		}
	}
	return parts[1]
}
