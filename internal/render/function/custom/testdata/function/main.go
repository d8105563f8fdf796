// Command function is a KRM function on the upstream Go SDK, which the tests
// build as a program and as WebAssembly. Its config says what it does.
package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/kptdev/krm-functions-sdk/go/fn"
)

var hoard [][]byte

func process(list *fn.ResourceList) (bool, error) {
	do, _, _ := list.FunctionConfig.NestedString("data", "do")
	first := list.Items[0]
	switch do {
	case "label":
		return true, first.SetLabel("mnc", "08")
	case "generate":
		o, err := fn.ParseKubeObject([]byte("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: new\n"))
		list.Items = append(list.Items, o)
		return true, err
	case "warn", "refuse":
		result := fn.ConfigObjectResult("too few replicas", first, fn.Warning)
		result.Field = &fn.Field{Path: "spec.replicas"}
		if do == "refuse" {
			result.Severity = fn.Error
		}
		list.Results = append(list.Results, result)
		return do == "warn", nil
	case "look around":
		entries, _ := os.ReadDir(".")
		return true, first.SetAnnotation("seen", fmt.Sprint(os.Environ(), len(entries), os.Args[1:]))
	case "crash":
		fmt.Fprintln(os.Stderr, "out of luck")
		os.Exit(3)
	case "say nothing":
		os.Exit(0)
	case "hang":
		for {
		}
	case "babble":
		for {
			fmt.Println(strings.Repeat("#", 1<<16))
		}
	case "hoard":
		for {
			hoard = append(hoard, make([]byte, 1<<24))
		}
	}
	return true, nil
}

func main() {
	if fn.AsMain(fn.ResourceListProcessorFunc(process)) != nil {
		os.Exit(1)
	}
}
