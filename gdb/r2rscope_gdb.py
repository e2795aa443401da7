"""Makes gdb name and unwind .NET's code. Load it with `source`, or start gdb as `r2rscope gdb`.

The work is done by `r2rscope gdb --serve`, one for each process being debugged. We send it a line, and it sends lines
until `done`. Some of those are questions (`memory`, `register`, `run`), which we answer with a size on a line and that
many bytes; a size of 0 means that gdb cannot tell. The others are its results.

    images            `load BASE PATH` for each new image, and `unwritable START END` for code under W^X
    bodies            `unload PATH` and `load 0 PATH`, so that gdb has all that the JIT has compiled
    body ADDRESS      the same for one body
    names ADDRESS     if a body starts there, `name TEXT` for each method and source file in it
    end LINE PATH     `line LAST`, where the method ends that a breakpoint at that line is meant for
    unwind PC LEVEL   `frame CFA FUNCTION` and `saved REGISTER VALUE`, for code that gdb has no file for
"""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import gdb
import gdb.unwinder


def run(command: str) -> str:
    return gdb.execute(command, to_string=True) or ""


def quoted(path: str) -> str:
    return re.sub(r"([^\w/.])", r"\\\1", path)


def is_local(inferior: Any) -> bool:
    return bool(inferior.connection.type == "native")


def read_word(address: int) -> int:
    return int.from_bytes(bytes(gdb.selected_inferior().read_memory(address, 8)), "little")


def user_breakpoints() -> list[gdb.Breakpoint]:
    return [each for each in gdb.breakpoints() if each.visible]


def select_crashed_thread() -> None:
    """gdb opens a core on its first thread. createdump leaves that where it is, and gives only one a signal."""
    def has_signal() -> bool:
        with suppress(gdb.error):
            return int(gdb.parse_and_eval("$_siginfo.si_signo")) != 0
        return False

    for thread in [first := gdb.selected_thread(), *gdb.selected_inferior().threads()]:
        thread.switch()
        if has_signal():
            return
    first.switch()


class Hook(gdb.Breakpoint):
    """Calls a function, and lets the process go on."""

    def __init__(self, location: str, action: Callable[[], None]) -> None:
        super().__init__(location, internal=True)
        self.action = action

    def stop(self) -> bool:
        self.action()
        return False


class Session:
    """Our side of one process or core dump."""

    def __init__(self, inferior: gdb.Inferior, add_body: Callable[[int], None]) -> None:
        self.inferior = inferior
        self.pid = inferior.pid
        self.companions: list[str] = []
        self.unwritable: set[str] = set()
        self.is_talking = False
        self.has_new_code = True
        self.jit_watch = JitWatch(self, add_body)
        self.seen: dict[bytes, list[bytes]] = {}
        sysroot = str(gdb.parameter("sysroot") or "").replace("target:", "", 1)
        root = sysroot or (f"/proc/{self.pid}/root" if is_local(inferior) else "/")
        # In a session of its own, so that Ctrl-C does not end it.
        self.helper = subprocess.Popen([str(gdb.parameter("r2rscope-program")), "gdb", "--serve", root],
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)

    def answer(self, question: str, argument: str, frame: gdb.PendingFrame | None) -> bytes:
        with suppress(gdb.error, ValueError, OverflowError):
            if question == "memory":
                return bytes(self.inferior.read_memory(*map(int, argument.split())))
            if question == "run":
                return run(argument).encode()
            if frame is not None:
                return (int(frame.read_register(argument)) % 2**64).to_bytes(8, "little")
        return b""

    def request(self, line: str, frame: gdb.PendingFrame | None = None) -> list[tuple[str, str]]:
        """Gives nothing while another request is open, which is so for good if one was interrupted."""
        if self.is_talking or not self.helper.stdin or not self.helper.stdout:
            return []
        self.is_talking = True
        results = []
        self.helper.stdin.write(f"{line}\n".encode())
        self.helper.stdin.flush()
        for received in self.helper.stdout:
            word, _, rest = os.fsdecode(received).rstrip("\n").partition(" ")
            if word == "done":
                self.is_talking = False
                break
            if word in ("memory", "register", "run"):
                answer = self.answer(word, rest, frame)
                self.helper.stdin.write(b"%d\n%b" % (len(answer), answer))
                self.helper.stdin.flush()
            else:
                results.append((word, rest))
        return results

    def update(self, line: str) -> None:
        results = self.request(line)
        for word, rest in results:
            if word == "say":
                gdb.write(f"r2rscope: {rest}\n", gdb.STDERR)
            elif word == "load":
                self.load(*rest.split(" ", 1))
            elif word == "unload":
                self.companions.remove(rest)
                run(f"remove-symbol-file {quoted(rest)}")
            else:
                # In read-only memory gdb uses hardware breakpoints, and `finish` may need one there.
                gdb.execute("set mem inaccessible-by-default off")
                with suppress(gdb.error):
                    gdb.execute(f"mem {rest} ro")
                    self.unwritable.add(rest)
        if results:
            self.disable_strays()

    def disable_strays(self) -> None:
        """gdb moves a breakpoint to the next line that has code. Until its method is compiled, that is another's."""
        for each in user_breakpoints():
            wanted = re.search(r"(?::|-line )(\d+)$", each.location or "")
            for place in getattr(each, "locations", []) if wanted else []:
                if wanted and place.enabled and place.source and place.source[1] > int(wanted[1]):
                    answer = dict(self.request(f"end {wanted[1]} {place.source[0]}"))
                    if place.source[1] > int(answer.get("line", place.source[1])):
                        place.enabled = False

    def update_bodies(self) -> None:
        if self.has_new_code:
            self.has_new_code = False
            self.update("bodies")

    def load(self, base: str, path: str) -> None:
        if not self.companions:
            # The runtime sends this to a thread that it wants to suspend.
            run("handle SIG34 nostop noprint pass")
        self.companions.append(path)
        run(f"add-symbol-file {quoted(path)} -o {base}")

    def may_have_changed(self, permissions: bytes) -> bool:
        """Whether the mappings that have these permissions did. Much quicker than a refresh."""
        if self.pid != self.inferior.pid or not is_local(self.inferior):
            return True
        lines = Path(f"/proc/{self.pid}/maps").read_bytes().splitlines()
        before, self.seen[permissions] = self.seen.get(permissions), [line for line in lines if permissions in line]
        return before != self.seen[permissions]

    def close(self) -> None:
        self.jit_watch.close()
        for path in self.companions:
            with suppress(gdb.error):
                run(f"remove-symbol-file {quoted(path)}")
        self.helper.communicate()  # At the end of its input it removes its files.
        for number, region in re.findall(r"^(\d+) +\w\s+(\w+ \w+)", run("info mem"), re.M):
            if region in self.unwritable:
                gdb.execute(f"delete mem {number}")


class JitWatch:
    """Gives gdb a new body before it runs, if a breakpoint may be meant for it.

    The runtime announces no compilation and has no symbols. But each goes through the JIT's compileMethod, and one of
    the callers of that returns the address of the finished code. The first compilation shows which.
    """

    CALLERS = 8
    # Before .NET 10, no address is ever found to be a body's.
    PATIENCE = 100

    def __init__(self, session: Session, add_body: Callable[[int], None]) -> None:
        self.session = session
        self.add_body = add_body
        self.hooks: dict[str, Hook] = {}
        self.is_started = self.is_complete = False
        self.misses = 0

    def start(self) -> None:
        with suppress(gdb.error):
            if not self.is_started:
                address = int(gdb.parse_and_eval("(long) &getJit"))
                self.is_started = True
                # Its library may not be relocated yet, and then getJit is still to be called.
                if not self.watch_compile_method(address):
                    self.hook(address, lambda: self.watch_compile_method(address))

    def hook(self, address: int, action: Callable[[], Any]) -> None:
        self.hooks[hex(address)] = Hook(f"*{address:#x}", action)

    def keep_only(self, address: int = 0) -> None:
        """A breakpoint cannot be deleted while gdb is deciding whether to stop."""
        for name, hook in self.hooks.items():
            hook.enabled = name == hex(address)

    def watch_compile_method(self, get_jit: int) -> bool:
        """getJit returns a static object, by a distance from one of its instructions. This is its first method."""
        code = bytes(self.session.inferior.read_memory(get_jit, 32))
        for end in range(4, len(code)):
            with suppress(gdb.error):
                table = read_word(get_jit + end + int.from_bytes(code[end - 4:end], "little", signed=True))
                if gdb.solib_name(table) == gdb.solib_name(read_word(table)) == gdb.solib_name(get_jit) is not None:
                    self.keep_only()
                    self.hook(read_word(table), self.watch_callers)
                    return True
        return False

    def watch_callers(self) -> None:
        self.keep_only()
        thread, frame = gdb.selected_thread(), gdb.newest_frame().older()
        for _ in range(self.CALLERS):
            if frame is not None and gdb.solib_name(address := int(frame.pc())):
                if hex(address) not in self.hooks:
                    self.hook(address, lambda: self.on_return(thread))
                frame = frame.older()

    def on_return(self, first_thread: gdb.InferiorThread) -> None:
        frame = gdb.newest_frame()
        address = int(frame.read_register("rax")) % 2**64
        names = [name for word, name in self.session.request(f"names {address}") if word == "name"]
        self.session.has_new_code = True
        if names and not self.is_complete and gdb.selected_thread() == first_thread:
            self.is_complete = True
            self.keep_only(int(frame.pc()))
        self.misses += not names
        if self.misses == self.PATIENCE and not self.is_complete:
            self.keep_only()
        if any(name in (each.location or "") for each in user_breakpoints() for name in names):
            self.add_body(address)

    def close(self) -> None:
        for hook in self.hooks.values():
            if hook.is_valid():
                hook.delete()


class LentSetting:
    """A variable for a program that gdb starts. It is taken back at a function by which the runtime has read it."""

    def __init__(self, name: str, value: str, function: str) -> None:
        self.name, self.value, self.function = name, value, function
        self.is_lent = False
        self.hook: Hook | None = None

    def lend(self) -> None:
        if "not defined" in run(f"show environment {self.name}"):
            run(f"set environment {self.name}={self.value}")
            self.is_lent = True

    def watch(self) -> None:
        with suppress(gdb.error):
            if self.is_lent and self.hook is None:
                gdb.parse_and_eval(f"&{self.function}")
                self.hook = Hook(f"-qualified {self.function}", self.take_back)

    def take_back(self) -> None:
        inferior, variable = gdb.selected_inferior(), f"{self.name}={self.value}\0".encode()
        first = read_word(int(gdb.parse_and_eval("(long) &__environ")))
        pointers = [read_word(first)]
        while pointers[-1]:
            pointers.append(read_word(first + 8 * len(pointers)))
        kept = [each for each in pointers if not each or not inferior.search_memory(each, len(variable), variable)]
        inferior.write_memory(first, b"".join(each.to_bytes(8, "little") for each in kept))

        # Managed code sees the runtime's copy, and passes over a variable that has no name.
        for start, size in re.findall(r"(\w+) +\w+ +(\w+) +\w+ +\S* *\[heap\]", run("info proc mappings")):
            for found in re.finditer(re.escape(variable), bytes(inferior.read_memory(int(start, 16), int(size, 16)))):
                inferior.write_memory(int(start, 16) + found.start(), b"=")


class FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


class Integration:
    """Follows gdb's events. It is also the unwinder of code that has no companion, and so has a name and a switch."""

    name = "r2rscope"
    enabled = True

    def __init__(self) -> None:
        self.sessions: dict[int, Session] = {}
        self.is_busy = False
        self.load_hook: Hook | None = None
        self.program = Program()
        # Without the first, the runtime keeps no record of what the JIT inlined. Without the second, JIT code takes
        # only hardware breakpoints, of which there are four.
        self.inline_trees = LentSetting("DOTNET_RichDebugInfo", "1", "getJit")
        self.writable_code = LentSetting("DOTNET_EnableWriteXorExecute", "0", "coreclr_execute_assembly")
        self.inline_trees.lend()
        events = getattr(gdb, "events")
        events.new_objfile.connect(self.refresh)
        events.exited.connect(self.refresh)
        events.cont.connect(self.on_resume)
        events.stop.connect(self.on_stop)
        events.before_prompt.connect(self.on_stop)
        events.clear_objfiles.connect(self.forget)
        events.breakpoint_created.connect(self.on_breakpoint)
        getattr(gdb.unwinder, "register_unwinder")(None, self)

    def session(self) -> Session | None:
        return self.sessions.get(gdb.selected_inferior().num)

    def exclusively(self, work: Callable[[], None]) -> None:
        """Adding a symbol file or a hook is an event too."""
        was_busy, self.is_busy = self.is_busy, True
        try:
            work()
        finally:
            self.is_busy = was_busy

    def forget(self, _event: object = None) -> None:
        if session := self.sessions.pop(gdb.selected_inferior().num, None):
            self.exclusively(session.close)

    def refresh(self, event: object = None) -> None:
        if not self.is_busy:
            pid = 0 if type(event).__name__ == "ExitedEvent" else gdb.selected_inferior().pid
            self.exclusively(lambda: self.follow(pid))
            self.exclusively(self.watch)

    def follow(self, pid: int) -> None:
        inferior = gdb.selected_inferior()
        session = self.session()
        if session and (session.pid != pid or session.is_talking and session.helper.poll() is None):
            self.forget()
        if not pid:
            return
        is_new = inferior.num not in self.sessions
        if is_new:
            self.sessions[inferior.num] = Session(inferior, self.add_body)
        self.sessions[inferior.num].update("images")
        # A core never stops.
        if is_new and getattr(inferior, "connection").type == "core":
            self.sessions[inferior.num].update_bodies()
            select_crashed_thread()

    def refresh_if_changed(self, permissions: bytes) -> None:
        session = self.session()
        if session is None or session.is_talking or session.may_have_changed(permissions):
            self.refresh()

    def add_body(self, address: int) -> None:
        self.refresh_if_changed(b" r-x")  # It may lie in new pages that cannot be written to.
        self.exclusively(lambda: self.sessions[gdb.selected_inferior().num].update(f"body {address}"))

    def on_resume(self, _event: object) -> None:
        if (session := self.session()) and not session.jit_watch.is_complete:
            session.has_new_code = True

    def on_stop(self, _event: object = None) -> None:
        self.refresh_if_changed(b" r-x")
        if (session := self.session()) and not self.is_busy:
            self.exclusively(session.update_bodies)

    def on_breakpoint(self, _event: object) -> None:
        if not self.is_busy and user_breakpoints():
            self.writable_code.lend()
            self.exclusively(self.watch)
            if session := self.session():
                session.disable_strays()

    def watch(self) -> None:
        """Only a breakpoint needs code to be known before it runs, and watching slows the process."""
        session = self.session()
        if session is None or getattr(session.inferior, "connection").type == "core":
            return
        if not session.inferior.was_attached:
            self.inline_trees.watch()
            self.writable_code.watch()
        if not user_breakpoints():
            return
        session.jit_watch.start()
        with suppress(gdb.error):
            if self.load_hook is None:
                # Fails until the C library is loaded. If a command failed here, gdb would stop waiting for the process.
                gdb.decode_line("mmap")
                # The runtime announces no load. But after an image's code it maps more of it, before running any.
                self.load_hook = Hook("-qualified mmap", lambda: self.refresh_if_changed(b" r-xp "))

    def __call__(self, frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        session = self.session()
        if session is None or not session.companions:
            return None
        pc = frame.read_register("pc")
        results = [rest.split() for word, rest in session.request(f"unwind {int(pc)} {frame.level()}", frame)
                   if word != "say"]
        if not results:
            return None
        caller = frame.create_unwind_info(FrameId(*(gdb.Value(int(each)).cast(pc.type) for each in results[0])))
        for name, value in results[1:]:
            with suppress(ValueError):
                caller.add_saved_register(name, gdb.Value(int(value)).cast(frame.read_register(name).type))
        return caller


class Program(gdb.Parameter):
    """The r2rscope command that finds and exports the images of a .NET process."""

    set_doc = "Set the r2rscope command."
    show_doc = "Show the r2rscope command."

    def __init__(self) -> None:
        super().__init__("r2rscope-program", gdb.COMMAND_FILES, gdb.PARAM_STRING_NOESCAPE)
        self.value = "r2rscope"


# Both a gdbinit and `r2rscope gdb` may load this file.
if not hasattr(gdb, "r2rscope"):
    setattr(gdb, "r2rscope", Integration())
