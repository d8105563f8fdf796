package inventory

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const clean = "name,number,city\noslo,01,\"Oslo, Sentrum\"\ntromsø,1e3,\n"

func cells(t *testing.T, name, text string) (rows []map[string]string) {
	t.Helper()
	table, err := Read(name, []byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	for _, row := range table.Rows {
		data, _ := row.Data()
		rows = append(rows, data)
	}
	return rows
}

func TestEveryWayToSaveAFileGivesTheSameSites(t *testing.T) {
	want := []map[string]string{{"name": "oslo", "number": "01", "city": "Oslo, Sentrum"}, {"name": "tromsø", "number": "1e3", "city": ""}}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, texts := range map[string][]string{
		"shops.csv": {
			clean, "\uFEFF" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSpace(clean),
			"name;number;city\noslo;01;Oslo, Sentrum\ntromsø;1e3;\n",
			"name\tnumber\tcity\noslo\t01\tOslo, Sentrum\ntromsø\t1e3\t\n",
			"\n,,\n" + strings.ReplaceAll(clean, "\n", "\n\n,,\n , ,\n"),
			" Name , NUMBER,City\u00a0\n oslo , 01 , \"Oslo, Sentrum\"\ntromsø ,1e3, \n",
			"Shops \"2027\"; all of them,,\nby name, and city\n\n" + clean,
			"sep=;\nCity;Name;Number\nOslo, Sentrum;oslo;01\n;tromsø;1e3\n",
			",name,number,city,,\n0,oslo,01,\"Oslo, Sentrum\",,\n1,tromsø,1e3,,,\n",
			`"name","number","city"` + "\n" + `"oslo","01","Oslo, Sentrum"` + "\n" + `"tromsø","1e3",""` + "\n",
		},
		"shops.YAML": {
			"- {name: oslo, number: 01, city: 'Oslo, Sentrum'}\n- {city: , Name: tromsø, number: 1e3}\n",
			"\uFEFF# Shops\r\n---\r\n- name: oslo\r\n  number: '01'\r\n  city: Oslo, Sentrum\r\n\r\n" +
				"- name: tromsø\r\n  number: 1e3\r\n  city: ~\r\n",
		},
		"shops.json": {`[{"name": "oslo", "number": "01", "city": "Oslo, Sentrum"}, {"name": "tromsø", "number": 1e3, "city": null}]`},
	} {
		for _, text := range texts {
			if diff := cmp.Diff(want, cells(t, name, text)); diff != "" {
				t.Errorf("%q:\n%s", text, diff)
			}
		}
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for _, c := range [][2]string{
		{"", "s.csv:1: the file ends before its first site"},
		{"name,a\n,\n", "s.csv:2: the file ends before its first site"},
		{"<html>Sign in</html>\n", `s.csv:1: no header has the column "name"`},
		{"Title\nname,a\nx,1\n\nX,2\n", `s.csv:5: the name "X" is in line 3 too`},
		{"name,a,b\nx,1,2\ny,1\nz,1,2\n", "s.csv:3: the row has 2 of 3 cells"},
		{"name,a\nx,1,5\n", "s.csv:2: the row has 3 cells, and the header in line 1 has 2"},
		{"\nName,Shops in 2027\nname,a,b\n", "s.csv:3: the row has 3 cells, and the header in line 2 has 2"},
		{"name,a,n\nx,a,1\nNorway Total,,1\n", `s.csv:3: "Norway Total" looks like a spreadsheet's sum`},
		{"name,a,n\nTotal Wine,,1\nSumme,,1\n", `s.csv:3: "Summe" looks like a spreadsheet's sum`},
		{"name,a\nx,1\nx\u200b,2\n", `s.csv:3: the name "x" is in line 2 too`},
		{"Title\nname,a\nx,\"1\n2\"\ny,\"cut", "s.csv:5: "},
		{"name,a,A\nx,1,2\n", `s.csv:1: the column "a" is there twice`},
		{"name,a\nx,1\n#y,1\n", `s.csv:3: "#y" looks commented out`},
		{"name,a,n\nx,a,1\nTotal,,1\n", `s.csv:3: "Total" looks like a spreadsheet's sum`},
		{"name,a\n,1\n", "s.csv:2: the row has no name"},
		{"name,a\n../x,1\n", "s.csv:2: \"../x\" cannot name a site"},
		{"name,a\nx,1\nName,a\ny,1\n", "s.csv:3: the header is there again"},
		{"name,a\nx,1\n<<<<<<< HEAD\n", "s.csv:3: the row has 1 of 2 cells"},
		{"name,a\nx,\xe5\n", "s.csv:2: the text is not UTF-8"},
		{"# nothing\n", "s.yaml:1: the file ends before its first site"},
		{"[]\n", "s.yaml:1: the file ends before its first site"},
		{"sites:\n- name: x\n", "s.yaml:1: this is no list"},
		{"- name: x\n  a: 1\n- name: y\n", `s.yaml:3: the row lacks "a"`},
		{"- name: x\n- name: y\n  a: 1\n", `s.yaml:2: the row has "a", which the first lacks`},
		{"- name: x\n- na", "s.yaml:2: the row is no mapping"},
		{"- name: x\n- {name: y, Name: z}\n", `s.yaml:2: the column "name" is there twice`},
		{"- name: x\n  a: [1]\n", `s.yaml:1: the value of "a" is no text`},
		{"- name: x\n- name: x\n", `s.yaml:2: the name "x" is in line 1 too`},
		{"- name: x\n---\n- name: y\n", "s.yaml:"},
	} {
		name, _, _ := strings.Cut(c[1], ":")
		if _, err := Read(name, []byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%q gives %v, want %s", c[0], err, c[1])
		}
	}
}

func TestNoCutWithinALineGoesUnnoticed(t *testing.T) {
	for name, whole := range map[string]string{
		"s.csv":  "name,size\r\na,large\r\nb,small\r\nc,medium\r\n",
		"s.yaml": "- name: a\n  size: large\n- name: b\n  size: small\n",
	} {
		for end := range len(whole) {
			cut := []byte(whole[:end])
			_, err := Read(name, cut)
			betweenLines := end > 0 && strings.ContainsAny(whole[end-1:end+1], "\r\n")
			lastLine := strings.TrimSpace(whole[strings.LastIndex(whole[:end], "\n")+1 : end])
			if err == nil && CheckWhole(name, []byte(whole), cut) == nil && !betweenLines && lastLine != "" {
				t.Errorf("%q passes for whole", cut)
			}
		}
	}
	// These are edits, saved without a line break at the end.
	for _, edit := range []string{"name,n\na,100\nb,10", "name,n\na,100", "name,n\nb,100", "name,n\nb,7"} {
		if err := CheckWhole("s.csv", []byte("name,n\na,100\nb,100"), []byte(edit)); err != nil {
			t.Errorf("%q: %v", edit, err)
		}
	}
}

func TestAHundredThousandRows(t *testing.T) {
	var csv, yaml strings.Builder
	csv.WriteString("name,region,number\n")
	for i := range 100_000 {
		fmt.Fprintf(&csv, "shop-%d,west,%06d\n", i, i)
		fmt.Fprintf(&yaml, "- {name: shop-%d, region: west, number: %06d}\n", i, i)
	}
	for name, text := range map[string]string{"s.csv": csv.String(), "s.yaml": yaml.String()} {
		if rows := cells(t, name, text); len(rows) != 100_000 || rows[99_999]["number"] != "099999" {
			t.Errorf("%s has %d rows, and the last is %v", name, len(rows), rows[len(rows)-1])
		}
	}
}

func TestLastWholeSkipsWhatAReaderHasRefused(t *testing.T) {
	const first, second = "name,n\na,100\nb,100\n", "name,n\na,200\nb,200"
	for want, versions := range map[string][]string{
		"":     {"", "name,n"},
		first:  {first, "name,n\na,10", "", "name,n\na,1"},
		second: {first, "name,n\na,10", second, "name,n\na,2"},
	} {
		var history [][]byte
		for _, version := range versions {
			history = append(history, []byte(version))
		}
		if got := LastWhole("s.csv", history); string(got) != want {
			t.Errorf("of %q it is %q", versions, got)
		}
	}
}
