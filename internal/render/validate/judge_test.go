package validate_test

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/sluice-gitops/sluice/api/v1alpha1"
	"github.com/sluice-gitops/sluice/internal/content/blob"
	"github.com/sluice-gitops/sluice/internal/content/manifest"
	"github.com/sluice-gitops/sluice/internal/content/tree"
	"github.com/sluice-gitops/sluice/internal/render/validate"
)

var (
	mistakesPerKind = flag.Int("mistakes", 60, "how many mistakes to make in each kind")
	mistakeSeed     = flag.Uint64("seed", 1, "the seed of the mistakes")
)

// TestStopsWhatTheAPIServerRefuses makes single mistakes in valid objects, and compares Sluice's
// verdict on each with a real server's dry run. With -v it lists the mistakes that Sluice missed.
func TestStopsWhatTheAPIServerRefuses(t *testing.T) {
	server := startAPIServer(t)
	crd := readJudgeFile(t, "crd.yaml")
	for _, object := range append(readAsKubectl(t, readJudgeFile(t, "cluster.yaml")), readAsKubectl(t, crd)...) {
		server.apply(t, object)
	}
	kinds, err := os.ReadDir("testdata/judge/kinds")
	failOn(t, err)

	var total score
	for _, file := range kinds {
		kind := strings.TrimSuffix(file.Name(), ".yaml")
		t.Run(kind, func(t *testing.T) {
			c := comparison{t: t, server: server}
			if kind == "Database" {
				c.crd = crd
			}
			c.run(kind, readAsKubectl(t, readJudgeFile(t, "kinds", file.Name())))
			t.Log(c.score)
			// A sample that is nearly all refused, or all accepted, would prove only half of the promise.
			if plenty := (c.refused + c.accepted) / 10; c.refused < plenty || c.accepted < plenty {
				t.Errorf("want at least %d refused and %[1]d accepted", plenty)
			}
			total.add(c.score)
		})
	}
	t.Logf("Kubernetes %s: %s", server.version, total)
	if total.caught*100 < total.refused*95 {
		t.Error("Sluice stops less than 95% of what the server refuses")
	}
}

// A score counts the server's verdicts, and how many of each Sluice stopped.
type score struct {
	refused, caught   int
	accepted, wronged int
}

func (s *score) add(other score) {
	s.refused += other.refused
	s.caught += other.caught
	s.accepted += other.accepted
	s.wronged += other.wronged
}

func (s score) String() string {
	return fmt.Sprintf("Sluice stops %d of %d that the server refuses (%.1f%%), and %d of %d that it accepts",
		s.caught, s.refused, 100*float64(s.caught)/float64(s.refused), s.wronged, s.accepted)
}

// A comparison keeps the score of one kind.
type comparison struct {
	t      *testing.T
	server *apiServer
	crd    []byte // is published beside the object, unless it is nil
	score
}

func (c *comparison) run(kind string, objects []map[string]any) {
	// Each kind has its own stream, so -run replays one kind's mistakes.
	r := rand.New(rand.NewPCG(*mistakeSeed, uint64(crc32.ChecksumIEEE([]byte(kind)))))
	for _, valid := range objects {
		failOn(c.t, c.server.refusal(c.t, valid))
		if reason := c.stopped(valid, nil); reason != "" {
			c.t.Fatalf("Sluice stops a valid object: %s", reason)
		}
		mutants := c.sample(r, valid, *mistakesPerKind/len(objects))
		for _, m := range mutants {
			c.compare("create", m, nil)
		}
		c.server.apply(c.t, valid)
		for _, m := range mutants {
			c.compare("update", m, valid)
		}
	}
}

// sample returns n different mutants, or fewer if a small object runs out of mistakes.
func (c *comparison) sample(r *rand.Rand, valid map[string]any, n int) []mutant {
	var mutants []mutant
	seen := map[string]bool{blob.SumJSON(valid): true}
	for tries := 0; len(mutants) < n && tries < 10*n; tries++ {
		m := mutate(r, valid)
		if digest := blob.SumJSON(m.object); !seen[digest] {
			seen[digest] = true
			m.description = fmt.Sprintf("%s: %s", valid["metadata"].(map[string]any)["name"], m.description)
			mutants = append(mutants, m)
		}
	}
	return mutants
}

func (c *comparison) compare(verb string, m mutant, old map[string]any) {
	refusal := c.server.refusal(c.t, m.object)
	reason := c.stopped(m.object, old)
	// A dry run does not check that a node port is in range. If the real request stores the Service, the test fails below.
	if refusal == nil && reason != "" && m.object["kind"] == "Service" {
		refusal = c.server.send(c.t, m.object)
		c.t.Logf("accepted by a dry run: %s %s: in earnest, the server says %v", verb, m.description, refusal)
	}
	// The render's refusals follow Flux's build, which comes before the server, and have their own judge in FuzzReader.
	if err := checkAsRender(c.folder(m.object)["object.yaml"]); err != nil && refusal != nil {
		reason = err.Error()
	} else if err != nil {
		c.t.Logf("fails only Flux's build: %s %s: %v", verb, m.description, err)
	}
	switch {
	case refusal == nil && reason == "":
		c.accepted++
	case refusal == nil:
		c.accepted++
		c.wronged++
		c.t.Errorf("wrongly stopped: %s %s: %.400s", verb, m.description, reason)
	case reason == "":
		c.refused++
		c.t.Logf("missed: %s %s: %.400s", verb, m.description, strings.ReplaceAll(refusal.Error(), "\n", " "))
	default:
		c.refused++
		c.caught++
	}
}

// stopped returns why the validator stops the object when Git holds old, or "" if it lets it pass.
func (c *comparison) stopped(object, old map[string]any) string {
	var base tree.Files
	if old != nil {
		base = c.folder(old)
	}
	var reasons []string
	for _, finding := range heldFindings(c.t, c.server.version, c.folder(object), base) {
		reasons = append(reasons, fmt.Sprintf("%s: %s: %s", finding.Check, finding.Field, finding.Message))
	}
	return strings.Join(reasons, "; ")
}

// checkAsRender refuses what fails a render, such as an object without a name, and so never becomes a draft.
func checkAsRender(data []byte) error {
	file, err := manifest.Read("object.yaml", data)
	if err != nil {
		return err
	}
	for _, o := range file.Objects {
		if err := manifest.CheckDeployable(o); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) folder(object map[string]any) tree.Files {
	data, err := yaml.Marshal(object)
	failOn(c.t, err)
	files := tree.Files{"object.yaml": data}
	if c.crd != nil {
		files["crd.yaml"] = c.crd
	}
	return files
}

// heldFindings returns the findings that stop a site.
func heldFindings(t *testing.T, version string, files, base tree.Files) []validate.Finding {
	blobs := blob.Set{}
	in := validate.Input{
		Files:       blobs.AddFiles(files),
		KubeVersion: version,
		Get:         blobs.Over(func(string) ([]byte, error) { return nil, blob.ErrMissing }),
	}
	if base != nil {
		in.Base = blobs.AddFiles(base)
	}
	findings, err := validate.Draft(t.Context(), in)
	failOn(t, err)
	var held []validate.Finding
	for _, finding := range findings {
		if finding.Outcome == v1alpha1.OutcomeHeld {
			held = append(held, finding)
		}
	}
	return held
}

func readJudgeFile(t *testing.T, path ...string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata/judge", filepath.Join(path...)))
	failOn(t, err)
	return data
}
