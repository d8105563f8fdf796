package diff

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	maxSamples = 10
	// A text is rare if another text has at least this many times as many sites.
	rarity = 10
)

// column counts the texts that some sites have in one place.
type column struct {
	sites int
	// only is the text of all, unless there are others.
	only   Sample
	others map[string]*Sample
	// traits counts the sites that have each, once all are added.
	traits map[string]int
}

// add counts a text for some sites, of which site is the first. Call it in the order of the sites' names.
func (c *column) add(text, site string, sites int) {
	c.sites += sites
	switch {
	case c.sites == sites:
		c.only = Sample{text, sites, site}
	case c.others == nil && text == c.only.Text:
		c.only.Sites += sites
	default:
		if c.others == nil {
			c.others = map[string]*Sample{c.only.Text: new(c.only)}
		}
		if c.others[text] == nil {
			c.others[text] = &Sample{Text: text, Site: site}
		}
		c.others[text].Sites += sites
	}
}

func (c *column) varies() bool { return c.others != nil }

func (c *column) countTraits() map[string]int {
	if c.traits == nil {
		c.traits = map[string]int{}
		for text, s := range c.others {
			for _, trait := range traitsOf(text) {
				c.traits[trait] += s.Sites
			}
		}
	}
	return c.traits
}

// lacking returns a test for a text without a trait that all but a few sites have.
func (c *column) lacking(few int) func(string) bool {
	var usual []string
	for trait, sites := range c.countTraits() {
		if sites >= c.sites-few {
			usual = append(usual, trait)
		}
	}
	return func(text string) bool {
		has := traitsOf(text)
		return slices.ContainsFunc(usual, func(trait string) bool { return !slices.Contains(has, trait) })
	}
}

// odd returns the texts that stand out: rare ones where nearly all sites have a
// common one, and, among too many to list, those that are not built like the rest.
func (c *column) odd() map[string]bool {
	most := 0
	for _, s := range c.others {
		most = max(most, s.Sites)
	}
	odd, sites := map[string]bool{}, 0
	for text, s := range c.others {
		if s.Sites*rarity <= most {
			odd[text] = true
			sites += s.Sites
		}
	}
	if sites*rarity > c.sites {
		clear(odd)
	}
	few := c.sites / rarity
	nearlyAll := func(n int) bool { return n >= c.sites-few && n < c.sites }
	if len(c.others) <= maxSamples || !slices.ContainsFunc(slices.Collect(maps.Values(c.countTraits())), nearlyAll) {
		return odd
	}
	lacks := c.lacking(few)
	for text := range c.others {
		if lacks(text) {
			odd[text] = true
		}
	}
	return odd
}

// categories maps each text to its category. It returns nil if of is nil, or if there is only one category or too many.
func (c *column) categories(of func(string) string) map[string]string {
	if of == nil {
		return nil
	}
	all, distinct := map[string]string{}, map[string]bool{}
	for text := range c.others {
		all[text] = of(text)
		distinct[all[text]] = true
		if len(distinct) > maxSamples {
			return nil
		}
	}
	if len(distinct) == 1 {
		return nil
	}
	return all
}

// covers reports whether a reader of c learns nothing from other: c has all its
// texts, or each site has one of its own and they are all built alike.
func (c *column) covers(other *column) bool {
	unlike := func(string) bool { return true }
	if 2*len(c.others) > c.sites && len(c.others) > maxSamples {
		unlike = c.lacking(0)
	}
	return !slices.ContainsFunc(slices.AppendSeq([]string{other.only.Text}, maps.Keys(other.others)), func(text string) bool {
		return text != c.only.Text && c.others[text] == nil && unlike(text)
	})
}

// value returns nil for a column without texts.
func (c *column) value() *Value {
	switch {
	case c.varies():
	case c.only.Text == "":
		return nil
	default:
		return &Value{Distinct: 1, Samples: []Sample{c.only}}
	}
	v := &Value{Distinct: len(c.others), Numeric: true}
	numbers := map[*Sample]float64{}
	for text, s := range c.others {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil {
			v.Numeric = false
			numbers = nil
			break
		}
		numbers[s] = n
	}
	sorted := slices.SortedFunc(maps.Values(c.others), func(a, b *Sample) int {
		return cmp.Or(cmp.Compare(numbers[a], numbers[b]), cmp.Compare(b.Sites, a.Sites), strings.Compare(a.Site, b.Site))
	})
	if len(sorted) > maxSamples {
		sorted = slices.Delete(sorted, maxSamples/2, len(sorted)-maxSamples/2)
	}
	for _, s := range sorted {
		v.Samples = append(v.Samples, *s)
	}
	return v
}
