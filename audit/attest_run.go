package audit

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/dshlock/dshlock/audit/evidence"
	"github.com/dshlock/dshlock/audit/report"
	"github.com/dshlock/dshlock/lock"
	"github.com/dshlock/dshlock/lock/progress"
	"github.com/dshlock/dshlock/lock/source"
)

const (
	codeRunFailed  report.Code = "run-failed"
	codeRunChanged report.Code = "inputs-changed"
)

// RunOptions say what [Project.AttestRun] runs.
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
func (p *Project) AttestRun(ctx context.Context, options RunOptions) (*report.Report, error) {
	if len(options.Command) == 0 {
		return nil, errors.New("name the command to run, as in `dshlock attest run -- npm test`")
	}
	if s, err := p.attestable(ctx); err != nil {
		return nil, err
	} else if !s.usable() {
		return s.report(), nil
	}
	before, err := evidence.ReadFiles(ctx, p.Dir)
	if err != nil {
		return nil, err
	}
	v, err := p.verify(ctx, attesting)
	if err != nil {
		return nil, err
	}
	if failed(v.Report) {
		return v.Report, nil
	}
	command, pin := source.RedactText(shellLine(options.Command)), p.pin
	runErr := v.run(ctx, options)
	if _, ran := errors.AsType[*exec.ExitError](runErr); ctx.Err() != nil || runErr != nil && !ran {
		return nil, errors.Join(ctx.Err(), runErr)
	}
	findings, err := v.checkoutsNow(ctx)
	if err != nil {
		return nil, err
	}
	if runErr != nil {
		findings = append(findings, codeRunFailed.Errorf(pin.At, "`%s` failed on channel %s: %v", command, pin.Channel, runErr).Fixf("mend what it reports, then run it again"))
	}
	changes, err := p.record(ctx, func(e *edit) error {
		after, err := evidence.ReadFiles(ctx, p.Dir)
		if err != nil {
			return err
		}
		if changed := before.Changed(after); len(changed) > 0 {
			findings = append(findings, codeRunChanged.Errorf(pin.At, "files changed while the command ran: %s", report.Some(changed, 5)).
				Fixf("have git ignore what the command writes, then run it again"))
		}
		// An earlier pass does not outlive a failure.
		doc := evidence.BlankVerification(pin.Channel, pin.CatalogDigest.Text)
		if report.Count(findings, report.Error) == 0 {
			doc = evidence.PassedVerification(pin, command, after.Digest(), time.Now())
		}
		e.setReport(pin.Channel, lock.VerificationKey, doc)
		return nil
	})
	if err != nil {
		return nil, err
	}
	v.Check("run", findings...)
	showChanges(v.Report, changes, false)
	switch {
	case failed(v.Report):
	case pin.Registry.Status.Text != evidence.Ready:
		v.Section("Next", "dshlock attest registry --channel "+pin.Channel+", and then this command again: a release needs both, in that order")
	case pin.Channel == lock.Edge:
		v.Section("Next", p.command("promote"))
	}
	return v.Report, nil
}

// checkoutsNow checks the linked checkouts once more, as they are inputs too.
func (v *verification) checkoutsNow(ctx context.Context) ([]report.Finding, error) {
	again := *v
	again.Report = &report.Report{}
	err := again.checkCheckouts(ctx)
	return again.Findings, err
}

func (v *verification) run(ctx context.Context, options RunOptions) error {
	home, err := os.MkdirTemp("", "dshlock-home-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	cmd := exec.CommandContext(ctx, options.Command[0], options.Command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = v.Dir.Path, options.Stdout, options.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second
	cmd.Env = append(cmd.Environ(), "DSH_HOME="+home, lock.ChannelVariable+"="+v.pin.Channel, "CI=1")
	if root := v.checkoutForTests(ctx); root != "" {
		cmd.Env = append(cmd.Env, rootVariable+"="+root)
		if v.pin.Variable != "" {
			cmd.Env = append(cmd.Env, v.pin.Variable+"="+root)
		}
	}
	progress.Stepf(ctx, "") // the command has the terminal
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// checkoutForTests returns the repository to name to the tests: the first that
// has the commit, which is a checkout if the project has one.
func (v *verification) checkoutForTests(ctx context.Context) string {
	repos, _ := v.repositories(ctx, v.pin, true) // they were opened for the checks
	for _, repo := range repos {
		if _, err := repo.Commit(v.pin.Commit); err == nil {
			return repo.Path
		}
	}
	return ""
}
