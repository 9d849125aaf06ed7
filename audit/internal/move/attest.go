package move

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/dshlock/dshlock/audit/internal/evidence"
	"github.com/dshlock/dshlock/audit/internal/standing"
	"github.com/dshlock/dshlock/audit/internal/verify"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/internal/diag"
	"github.com/dshlock/dshlock/internal/files/jsondoc"
	"github.com/dshlock/dshlock/internal/files/txn"
	"github.com/dshlock/dshlock/internal/git"
	"github.com/dshlock/dshlock/internal/lists"
	"github.com/dshlock/dshlock/internal/npm"
	"github.com/dshlock/dshlock/internal/progress"
	"github.com/dshlock/dshlock/internal/shell"
	"github.com/dshlock/dshlock/lock"
)

var codeBlocked = diag.Stored.Declare("registry-blocked",
	"The registry lacks a package that a Tool needs at this commit, or that package is never published.")

var errMoved = errors.New("the channel changed meanwhile, so nothing was recorded; run the command again")

// channelToAttest selects the channel to attest, and returns the verdict on it.
func channelToAttest(ctx context.Context, s *standing.Standing) (*standing.Standing, *standing.Verdict, error) {
	s, err := onChannel(ctx, s, s.Chosen)
	if err != nil {
		return nil, nil, err
	}
	v, err := s.Selected(ctx)
	if err != nil || !v.Usable() {
		return s, v, err
	}
	return s, v, needCatalog(s)
}

// record stores a report of the selected channel. It fails if the channel has changed since
// the report was made.
func record(ctx context.Context, s *standing.Standing, write func(*edit) error) (*report.Changes, error) {
	was := s.Pin
	changes, err := update(ctx, s, func(s *standing.Standing) (txn.Files, error) {
		now := s.Pin
		if now == nil || now.Registry == nil || now.Commit != was.Commit || now.OverlayDigest() != was.OverlayDigest() ||
			now.CatalogDigest.Text != was.CatalogDigest.Text || now.Registry.Digest.Text != was.Registry.Digest.Text {
			return nil, errMoved
		}
		e := newEdit(s.Pins.File.Edit())
		err := write(e)
		return e.done(), err
	})
	return diag.ChangesOf(changes), err
}

// AttestRegistry asks npm whether the registry has the Tool's closure for a
// channel, and records ready or blocked. A failure to ask records nothing.
func AttestRegistry(ctx context.Context, s *standing.Standing, registry string) (*report.Report, error) {
	s, v, err := channelToAttest(ctx, s)
	if err != nil {
		return nil, err
	} else if !v.Usable() {
		return v.Report(), nil
	}
	r, stored, err := verify.Catalog(ctx, s, v)
	if err != nil || r.Stops() {
		return r, err
	}
	channel := s.Pin.Channel
	answer, err := evidence.CheckRegistry(ctx, npm.Client{Dir: s.Dir.Path, Registry: registry}, channel, stored.Outline, time.Now())
	if err != nil {
		return nil, err
	}
	r.Changes, err = record(ctx, s, func(e *edit) error {
		e.setReport(channel, lock.RegistryKey, jsondoc.From(answer))
		// A verification is bound to the Registry report that it ran with.
		e.setReport(channel, lock.VerificationKey, evidence.BlankVerification(channel, answer.CatalogDigest))
		return nil
	})
	if err != nil {
		return nil, err
	}
	blocked := lists.Map(answer.Unavailable(), func(row evidence.Row) diag.Finding {
		return diag.Errorf(codeBlocked, s.Pin.Registry.Status.At, "%s blocks delivery from the Registry: %s", row.Requirement, row.Reason).
			Fixf("wait for it to be published, then run this again; or, if the project needs no package from it, set the channel's delivery.mode to \"source\"")
	})
	diag.Check(r, "registry", blocked...)
	if r.Registry = answer.Status; len(blocked) == 0 {
		r.Next = []report.Action{evidence.Testing(s.Dir).On(channel)}
	}
	return r, nil
}

var codeRunFailed = diag.Stored.Declare("run-failed",
	"The command of `attest run` failed, so the channel is unverified.")

var codeRunChanged = diag.Stored.Declare("inputs-changed",
	"Files of the project changed while `attest run` ran, so it is not known what passed.",
	"Have git ignore build output, coverage and logs.")

// RunOptions say what [AttestRun] runs.
type RunOptions struct {
	// Command is the program and its arguments. No shell reads it.
	Command []string
	// Stdout and Stderr get the command's output.
	Stdout, Stderr io.Writer
}

// AttestRun runs the project's tests on a channel, edge by default, and records
// that they passed, if they did and no input changed meanwhile. The project
// must first verify on that channel. The command runs in the project root, with
// the channel's variables and an empty temporary DSH_HOME.
func AttestRun(ctx context.Context, s *standing.Standing, options RunOptions) (*report.Report, error) {
	if len(options.Command) == 0 {
		return nil, errors.New("name the command to run, such as your tests")
	}
	s, verdict, err := channelToAttest(ctx, s)
	if err != nil {
		return nil, err
	} else if !verdict.Usable() {
		return verdict.Report(), nil
	}
	before, err := evidence.ReadFiles(ctx, s.Dir)
	if err != nil {
		return nil, err
	}
	v, err := verify.Run(ctx, s, verify.Attesting)
	if err != nil {
		return nil, err
	}
	if v.Stops() {
		return v.Report, nil
	}
	command, pin := git.RedactText(shell.Line(options.Command...)), s.Pin
	runErr := run(ctx, s, options)
	if _, ran := errors.AsType[*exec.ExitError](runErr); ctx.Err() != nil || runErr != nil && !ran {
		return nil, errors.Join(ctx.Err(), runErr)
	}
	findings, err := verify.Checkouts(ctx, s, v)
	if err != nil {
		return nil, err
	}
	if runErr != nil {
		findings = append(findings, diag.Errorf(codeRunFailed, pin.At, "`%s` failed on channel %s: %v", command, pin.Channel, runErr).Fixf("mend what it reports, then run it again"))
	}
	v.Changes, err = record(ctx, s, func(e *edit) error {
		after, err := evidence.ReadFiles(ctx, s.Dir)
		if err != nil {
			return err
		}
		if changed := before.Changed(after); len(changed) > 0 {
			findings = append(findings, diag.Errorf(codeRunChanged, pin.At, "files changed while the command ran: %s", diag.Some(changed, 5)).
				Fixf("have git ignore what the command writes, then run it again"))
		}
		// A failure clears an earlier pass.
		doc := evidence.BlankVerification(pin.Channel, pin.CatalogDigest.Text)
		if diag.Count(findings, report.Error) == 0 {
			doc = evidence.PassedVerification(pin, command, after.Digest, time.Now())
		}
		e.setReport(pin.Channel, lock.VerificationKey, doc)
		return nil
	})
	if err != nil {
		return nil, err
	}
	diag.Check(v.Report, "run", findings...)
	switch {
	case v.Stops():
	case pin.Registry.Status.Text != evidence.Ready && pin.Delivery.Text != lock.FromSource:
		// A release needs Registry evidence first, and then another run.
		v.Next = []report.Action{report.AttestRegistry.With().On(pin.Channel), report.AttestRun.With(options.Command...).On(pin.Channel)}
	case pin.Channel == lock.Edge:
		v.Next = []report.Action{report.Promote.With()}
	}
	return v.Report, nil
}

func run(ctx context.Context, s *standing.Standing, options RunOptions) error {
	home, err := os.MkdirTemp("", "dshlock-home-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	cmd := exec.CommandContext(ctx, options.Command[0], options.Command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir.Path, options.Stdout, options.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second
	cmd.Env = append(cmd.Environ(), "DSH_HOME="+home, lock.ChannelVariable+"="+s.Pin.Channel, "CI=1")
	if root := checkoutForTests(ctx, s); root != "" {
		cmd.Env = append(cmd.Env, standing.RootVariable+"="+root)
		if s.Pin.Variable != "" {
			cmd.Env = append(cmd.Env, s.Pin.Variable+"="+root)
		}
	}
	progress.Stepf(ctx, "") // the command has the terminal
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// checkoutForTests returns the repository whose path the tests are given. It is the first one
// that has the commit, which is a checkout if the project has one.
func checkoutForTests(ctx context.Context, s *standing.Standing) string {
	repos, _ := s.Repositories(ctx, s.Pin, true) // they were opened for the checks
	for _, repo := range repos {
		if _, err := repo.Commit(s.Pin.Commit); err == nil {
			return repo.Path
		}
	}
	return ""
}
