package dshclient

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/dshlock/dshlock/internal/parallel"
	"github.com/dshlock/dshlock/internal/proctree"
)

// launch boots a profile, once the command has told its release and that is the
// contract's. Each line of its output goes to read. It runs for as long as h lives.
func (h *Harness) launch(read func(line []byte), profile string, flags ...string) (stdin io.WriteCloser, err error) {
	o := &h.options
	command, err := exec.LookPath(cmp.Or(o.Command, "dsh"))
	// Paths are made absolute, as the Harness runs in another folder.
	absolute := func(path string) string {
		path, failure := filepath.Abs(path)
		err = cmp.Or(err, failure)
		return path
	}
	command, o.Dir = absolute(command), absolute(o.Dir)
	env, args := append(os.Environ(), o.Env...), []string{"--profile", profile}
	if o.Home != "" {
		env = append(env, "DSH_HOME="+absolute(o.Home))
	}
	for _, patch := range o.Patches {
		args = append(args, "--patch", absolute(patch))
	}
	if _, missing := os.Stat(o.Dir); err != nil || missing != nil {
		return nil, fmt.Errorf("dshclient: start the Harness: %w", cmp.Or(err, missing))
	}

	var version, stderr tail
	prepare := func(cmd *exec.Cmd, stdout io.Writer) *exec.Cmd {
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = o.Dir, env, stdout, &stderr
		cmd.WaitDelay = 2 * time.Second // A child that outlives the Harness may hold its pipes.
		return cmd
	}
	wait := func(cmd *exec.Cmd) *ProcessError {
		_, _ = cmd.Wait(), proctree.Kill(cmd)
		return &ProcessError{ExitCode: cmd.ProcessState.ExitCode(), Stderr: redact(string(stderr))}
	}
	cmd := prepare(exec.CommandContext(h.life, command, "--version"), &version)
	if err := proctree.Start(cmd); err != nil {
		return nil, fmt.Errorf("dshclient: start the Harness: %w", err)
	} else if exit := wait(cmd); exit.ExitCode != 0 {
		return nil, exit
	} else if err := h.checkRelease(strings.TrimSpace(string(version))); err != nil {
		return nil, err
	}

	stdout, output, err := newPipe()
	if err != nil {
		return nil, err
	}
	defer output.Close()
	reading, drained := context.WithCancel(context.Background())
	go func() {
		defer drained()
		defer stdout.Close()
		lines := bufio.NewScanner(&paced{Reader: stdout})
		for lines.Buffer(make([]byte, 64<<10), maxMessageSize); lines.Scan(); {
			read(lines.Bytes())
		}
		if err := lines.Err(); err != nil {
			h.fail(fmt.Errorf("dshclient: read the Harness's output: %w", err))
		}
	}()
	cmd = prepare(exec.Command(command, append(args, flags...)...), output)
	if stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	started := make(chan error)
	running, exited := context.WithCancel(context.Background())
	h.tasks.Go(func() {
		defer exited()
		runtime.LockOSThread() // Linux takes the end of the thread that started a process for the end of its parent.
		defer runtime.UnlockOSThread()
		endWithParent(cmd)
		err := proctree.Start(cmd)
		if started <- err; err == nil {
			exit := wait(cmd)
			_ = parallel.Sleep(reading, cmd.WaitDelay)
			h.fail(exit)
		}
	})
	if err := <-started; err != nil {
		return nil, fmt.Errorf("dshclient: start the Harness: %w", err)
	}
	h.tasks.Go(func() {
		// The SDK shuts down in order when its input ends, and the web server on a signal.
		<-h.life.Done()
		if _ = stdin.Close(); o.Transport == Web && running.Err() == nil {
			_ = proctree.Terminate(cmd)
		}
		if parallel.Sleep(running, stopTimeout) == nil {
			_ = proctree.Kill(cmd)
		}
	})
	return stdin, nil
}

// A paced reader lets output gather. To wake for each piece of a reply costs more than to read it.
type paced struct {
	io.Reader
	pause time.Duration
}

func (p *paced) Read(data []byte) (int, error) {
	time.Sleep(p.pause)
	n, err := p.Reader.Read(data)
	if p.pause = 0; n < min(len(data), 32<<10) {
		p.pause = 10 * time.Millisecond
	}
	return n, err
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	const limit = 8 << 10
	if *t = append(*t, data...); len(*t) > limit {
		// The cut is made at a space, as half of a token could not be told for one.
		rest := (*t)[len(*t)-limit:]
		*t = rest[max(bytes.IndexAny(rest, " \n"), 0):]
	}
	return len(data), nil
}
