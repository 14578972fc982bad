package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"cell/internal/sys/crash"
)

// Host is the [Runner] that confines nothing. Each command runs in a job object
// that ends its processes when closed, as it is even if cell crashes.
type Host struct {
	mu         sync.Mutex
	jobObjects map[*command]windows.Handle
	closed     bool
}

// NewHost returns a runner that has started nothing.
func NewHost() *Host {
	return &Host{jobObjects: map[*command]windows.Handle{}}
}

// Start starts a command. It is suspended until it is in its job, so that no
// child can be born outside.
func (h *Host) Start(spec Spec) (Process, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, errClosed
	}
	job, err := newJob()
	if err != nil {
		return nil, fmt.Errorf("make a job object: %w", err)
	}
	cmd := spec.command()
	cmd.Env = append(cmd.Env, markPrefix+"JOB=1") // for Marked alone, since the job object finds the processes
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP,
	}
	if err := cmd.Start(); err != nil {
		_ = windows.CloseHandle(job)
		return nil, err
	}
	if err := enter(job, uint32(cmd.Process.Pid)); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = windows.CloseHandle(job)
		return nil, fmt.Errorf("put the command in a job object: %w", err)
	}
	c := &command{host: h, done: make(chan struct{})}
	h.jobObjects[c] = job
	go c.reap(cmp.Or(spec.Guard, context.Background()), cmd)
	return c, nil
}

// Close ends every command, and all that commands left running.
func (h *Host) Close() error {
	h.mu.Lock()
	jobs := h.jobObjects
	h.jobObjects, h.closed = nil, true
	h.mu.Unlock()
	for _, job := range jobs {
		end(job)
	}
	return nil
}

// endTime bounds the wait for killed processes, as a driver can hold one up.
const endTime = 5 * time.Second

// end kills a job's processes and closes it. It waits for them to go, because
// until then their files can be neither replaced nor deleted.
func end(job windows.Handle) {
	defer windows.CloseHandle(job)
	_ = windows.TerminateJobObject(job, 128+uint32(syscall.SIGKILL))
	for began := time.Now(); !isEmpty(job) && time.Since(began) < endTime; {
		time.Sleep(2 * time.Millisecond)
	}
}

type command struct {
	host *Host
	done chan struct{}
	code int
	err  error
}

func (c *command) reap(guard context.Context, cmd *exec.Cmd) {
	defer crash.Guard(guard)
	defer close(c.done)
	err := cmd.Wait()
	if cmd.ProcessState == nil {
		c.err = err
	}
	c.code = cmd.ProcessState.ExitCode()

	c.host.mu.Lock()
	defer c.host.mu.Unlock()
	if job, ok := c.host.jobObjects[c]; ok && isEmpty(job) {
		_ = windows.CloseHandle(job)
		delete(c.host.jobObjects, c)
	}
}

func (c *command) Wait() (int, error) {
	<-c.done
	return c.code, c.err
}

func (c *command) Kill() {
	c.host.mu.Lock()
	job, running := c.host.jobObjects[c]
	delete(c.host.jobObjects, c)
	c.host.mu.Unlock()
	if running {
		end(job)
	}
}

func (c *command) Keep() ([]int, error) { return nil, errors.ErrUnsupported }

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	var pin runtime.Pinner // the call takes the address as a number
	pin.Pin(&limits)
	defer pin.Unpin()
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		_ = windows.CloseHandle(job)
	}
	return job, err
}

func isEmpty(job windows.Handle) bool {
	var info struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_                                     [4]int64
		pageFaults, total, active, terminated uint32
	}
	var pin runtime.Pinner
	pin.Pin(&info)
	defer pin.Unpin()
	err := windows.QueryInformationJobObject(job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), nil)
	return err == nil && info.active == 0
}

// enter puts a suspended process in the job, and lets it run.
func enter(job windows.Handle, pid uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	return resume(pid)
}

// resume lets a suspended process run. It must search for the process's thread,
// because os/exec closes that handle.
func resume(pid uint32) error {
	threads, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(threads)
	result := errors.New("it has no thread")
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err := windows.Thread32First(threads, &entry); err == nil; err = windows.Thread32Next(threads, &entry) {
		if entry.OwnerProcessID != pid {
			continue
		}
		thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
		if err != nil {
			return err
		}
		_, result = windows.ResumeThread(thread)
		_ = windows.CloseHandle(thread)
	}
	return result
}
