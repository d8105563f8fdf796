package blob

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
)

func names(n int) (all []string) {
	for i := range n {
		all = append(all, fmt.Sprintf("site-%05d", i))
	}
	return all
}

func itself(name *string) string { return (*name)[:len("site-00000")] }

func reread(t *testing.T, list List[string], get Getter, earlier ...List[string]) (read List[string]) {
	t.Helper()
	if err := errors.Join(json.Unmarshal(encode(list), &read), read.Read(get, earlier)); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(read.Items, list.Items) {
		t.Fatalf("%d items were stored, and %d others are read", len(list.Items), len(read.Items))
	}
	return read
}

func TestOneChangeCostsOnePage(t *testing.T) {
	for name, change := range map[string]func([]string) []string{
		"changed": func(items []string) []string { return slices.Replace(items, 5000, 5001, items[5000]+" changed") },
		"removed": func(items []string) []string { return slices.Delete(items, 17, 18) },
		"added":   func(items []string) []string { return append(items, "site-99999") },
	} {
		var pager Pager[string]
		before, after := Set{}, Set{}
		first := reread(t, pager.Add(before, names(10_000), itself), before.Over(nil))
		list := pager.Add(after, change(names(10_000)), itself)
		if fresh := new(Pager[string]).Add(Set{}, list.Items, itself); !slices.Equal(fresh.Pages(), list.Pages()) {
			t.Errorf("%s: the pages depend on the list before", name)
		}
		reread(t, list, after.Over(before.Over(nil)))
		if len(after) != 1 || len(before) < 20 {
			t.Errorf("%s: %d pages of %d are new", name, len(after), len(before))
		}
		// Only the new page can be had.
		reread(t, list, after.Over(func(string) ([]byte, error) { return nil, ErrMissing }), first)
	}
}

func TestALongListNeverReadsAsEmpty(t *testing.T) {
	var plain []string
	if err := json.Unmarshal(encode(new(Pager[string]).Add(Set{}, names(3), itself)), &plain); err != nil || len(plain) != 3 {
		t.Errorf("a short list reads as %q: %v", plain, err)
	}
	long := new(Pager[string]).Add(Set{}, names(1000), itself)
	if json.Unmarshal(encode(long), &plain) == nil {
		t.Error("a reader that knows no pages accepts a long list")
	}
	if err := long.Read(func(string) ([]byte, error) { return nil, ErrMissing }, nil); !errors.Is(err, ErrMissing) {
		t.Errorf("without its pages it gives %v", err)
	}
}
