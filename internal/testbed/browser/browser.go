// Package browser drives a headless Chromium that can reach only loopback.
package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sluice-gitops/sluice/internal/testbed/need"
)

const (
	timeout      = time.Minute
	pollInterval = 50 * time.Millisecond
)

// Page is one tab. A step that fails ends the test.
type Page struct {
	tb  testing.TB
	ctx context.Context

	mu     sync.Mutex
	errors []string
}

// Start opens an empty tab until the test ends.
func Start(tb testing.TB) *Page {
	tb.Helper()
	need.Server(tb)
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(need.Program(tb, "chromium")), chromedp.DisableGPU, chromedp.StartTimeout(timeout),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	tb.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	tb.Cleanup(stop)
	p := &Page{tb: tb, ctx: ctx}
	p.Do(chromedp.EmulateViewport(1440, 900))
	messages := chromedp.Console(ctx)
	go func() {
		for m, err := range messages {
			if err == nil && (m.Type == "error" || m.Type == chromedp.ConsoleException) {
				p.mu.Lock()
				p.errors = append(p.errors, m.Text)
				p.mu.Unlock()
			}
		}
	}()
	return p
}

// Errors returns the console's errors: exceptions, failed loads, and whatever a content
// security policy has refused.
func (p *Page) Errors() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.errors)
}

func (p *Page) must(err error) {
	p.tb.Helper()
	if err != nil {
		p.tb.Fatalf("%v\nconsole: %q", err, p.Errors())
	}
}

// Do runs steps.
func (p *Page) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.tb.Helper()
	p.must(chromedp.Do(p.ctx, steps...))
}

// Open loads a URL afresh.
func (p *Page) Open(url string) {
	p.tb.Helper()
	p.Do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

// Eval returns the value of a script, or of its promise.
func Eval[T any](p *Page, script string) T {
	p.tb.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, timeout)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	p.must(err)
	return value
}

// Text returns what is visible of the elements that a selector matches.
func (p *Page) Text(selector string) string {
	p.tb.Helper()
	return Eval[string](p, fmt.Sprintf(
		`[...document.querySelectorAll(%q)]
			.filter(e => e.checkVisibility())
			.map(e => e.innerText).join(" ").replace(/\s+/g, " ")`, selector))
}

// Await waits until Text has all the words.
func (p *Page) Await(selector string, words ...string) {
	p.tb.Helper()
	deadline := time.After(timeout)
	for {
		text := p.Text(selector)
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			return
		}
		select {
		case <-deadline:
			p.Screenshot("failure")
			p.must(fmt.Errorf("%s lacks some of %q: it has %q", selector, words, text))
		case <-time.After(pollInterval):
		}
	}
}

// Click clicks the first element that a selector matches and that has some text. It tries again if that
// is disabled, or if a live update moves it from under the pointer.
func (p *Page) Click(selector, text string) {
	p.tb.Helper()
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); time.Sleep(pollInterval) {
		p.Await(selector, text)
		at := Eval[[2]float64](p, fmt.Sprintf(`{
			const find = () => [...document.querySelectorAll(%q)].find(e => e.checkVisibility() && e.innerText.includes(%q));
			window.aim = new AbortController();
			addEventListener("click", event => {
				if (find()?.contains(event.target)) return aim.abort();
				event.preventDefault();
				event.stopPropagation();
			}, {capture: true, signal: aim.signal});
			find()?.scrollIntoView({block: "nearest"});
			const box = find()?.getBoundingClientRect() ?? new DOMRect();
			[box.x + box.width/2, box.y + box.height/2] }`, selector, text))
		p.Do(chromedp.MouseClickXY(at[0], at[1]))
		if Eval[bool](p, `{ const hit = aim.signal.aborted; aim.abort(); hit }`) {
			return
		}
	}
	p.Screenshot("failure")
	p.must(fmt.Errorf("%s with %q cannot be clicked", selector, text))
}

// Type presses keys.
func (p *Page) Type(keys string) {
	p.tb.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		// A character that is sent on its own would escape preventDefault.
		if len(events) == 3 {
			events[0].Text = events[1].Text
			events = slices.Delete(events, 1, 2)
		}
		for _, event := range events {
			_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, *event)
			p.must(err)
		}
	}
}

// Work returns the processor time that the page's main thread spends during f.
// Other programs on the machine do not add to it.
func (p *Page) Work(f func()) time.Duration {
	p.tb.Helper()
	_, err := chromedp.Call(p.ctx, performance.Enable, performance.EnableParams{TimeDomain: performance.EnableTimeDomainThreadTicks})
	p.must(err)
	before := p.worked()
	f()
	return p.worked() - before
}

func (p *Page) worked() time.Duration {
	p.tb.Helper()
	result, err := chromedp.Call(p.ctx, performance.GetMetrics, cdp.Empty{})
	p.must(err)
	i := slices.IndexFunc(result.Metrics, func(m *performance.Metric) bool { return m.Name == "TaskDuration" })
	return time.Duration(result.Metrics[i].Value * float64(time.Second))
}

// Prefer sets the system's colour scheme: light or dark.
func (p *Page) Prefer(scheme string) {
	p.tb.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	p.must(err)
}

// Screenshot writes NAME.png to the folder $SLUICE_SCREENSHOTS, if that is set.
func (p *Page) Screenshot(name string) {
	p.tb.Helper()
	dir := os.Getenv("SLUICE_SCREENSHOTS")
	if dir == "" {
		return
	}
	Eval[bool](p, `new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`)
	image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	p.must(err)
	p.must(os.WriteFile(filepath.Join(dir, name+".png"), image, 0o600))
}
