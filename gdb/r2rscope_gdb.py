"""Makes gdb name and unwind .NET's precompiled code. Load it with `source`, or start gdb as `r2rscope gdb`.

The work is done by `r2rscope gdb --serve`, one for each process being debugged. We send it a line, `refresh` or
`unwind PC LEVEL`, and it sends lines until `done`. Some of those are questions (`memory`, `register`, `run`), which we
answer with a size on a line and that many bytes; a size of 0 means that gdb cannot tell. The others are its results.
"""

from __future__ import annotations

import os
import re
import subprocess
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


class Session:
    """Our side of one process or core dump."""

    def __init__(self, inferior: gdb.Inferior) -> None:
        self.inferior = inferior
        self.pid = inferior.pid
        self.companions: list[str] = []
        self.unwritable: set[str] = set()
        self.is_talking = False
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

    def refresh(self) -> None:
        for word, rest in self.request("refresh"):
            if word == "say":
                gdb.write(f"r2rscope: {rest}\n", gdb.STDERR)
            elif word == "load":
                self.load(*rest.split(" ", 1))
            else:
                # In read-only memory gdb uses hardware breakpoints, and `finish` may need one there.
                gdb.execute("set mem inaccessible-by-default off")
                with suppress(gdb.error):
                    gdb.execute(f"mem {rest} ro")
                    self.unwritable.add(rest)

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
        self.helper.kill()
        self.helper.communicate()
        for path in self.companions:
            with suppress(gdb.error):
                run(f"remove-symbol-file {quoted(path)}")
        for number, region in re.findall(r"^(\d+) +\w\s+(\w+ \w+)", run("info mem"), re.M):
            if region in self.unwritable:
                gdb.execute(f"delete mem {number}")


class FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


class Integration:
    """Follows gdb's events. It is also the unwinder of JIT code, and so has a name and a switch."""

    name = "r2rscope"
    enabled = True

    def __init__(self) -> None:
        self.sessions: dict[int, Session] = {}
        self.is_busy = False
        self.load_hook: LoadHook | None = None
        self.program = Program()
        events = getattr(gdb, "events")
        events.new_objfile.connect(self.refresh)
        events.exited.connect(self.refresh)
        for event in (events.stop, events.before_prompt):
            event.connect(lambda *_: self.refresh_if_changed(b" r-x"))
        events.clear_objfiles.connect(self.forget)
        events.breakpoint_created.connect(self.watch_loads)
        getattr(gdb.unwinder, "register_unwinder")(None, self)

    def forget(self, _event: object = None) -> None:
        if session := self.sessions.pop(gdb.selected_inferior().num, None):
            was_busy, self.is_busy = self.is_busy, True
            session.close()
            self.is_busy = was_busy

    def refresh(self, event: object = None) -> None:
        if self.is_busy:  # Adding a symbol file is an event too.
            return
        self.is_busy = True
        try:
            inferior = gdb.selected_inferior()
            pid = 0 if type(event).__name__ == "ExitedEvent" else inferior.pid
            session = self.sessions.get(inferior.num)
            if session and (session.pid != pid or session.is_talking and session.helper.poll() is None):
                self.forget()
            if pid and inferior.num not in self.sessions:
                self.sessions[inferior.num] = Session(inferior)
            if pid:
                self.sessions[inferior.num].refresh()
        finally:
            self.is_busy = False
        self.watch_loads()

    def refresh_if_changed(self, permissions: bytes) -> None:
        session = self.sessions.get(gdb.selected_inferior().num)
        if session is None or session.is_talking or session.may_have_changed(permissions):
            self.refresh()

    def watch_loads(self, _event: object = None) -> None:
        """Only a breakpoint needs an image to be known before its code runs, and watching slows the process."""
        if self.load_hook or self.is_busy or not any(each.visible for each in gdb.breakpoints()):
            return
        with suppress(gdb.error):
            # Fails until the C library is loaded. If a command failed here, gdb would no longer wait for the process.
            gdb.decode_line("mmap")
            self.is_busy = True
            self.load_hook = LoadHook(self)
            self.is_busy = False

    def __call__(self, frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        session = self.sessions.get(gdb.selected_inferior().num)
        if session is None or not session.companions:
            return None
        pc = frame.read_register("pc")
        results = [rest.split() for _, rest in session.request(f"unwind {int(pc)} {frame.level()}", frame)]
        if not results:
            return None
        caller = frame.create_unwind_info(FrameId(*(gdb.Value(int(each)).cast(pc.type) for each in results[0])))
        for name, value in results[1:]:
            with suppress(ValueError):
                caller.add_saved_register(name, gdb.Value(int(value)).cast(frame.read_register(name).type))
        return caller


class LoadHook(gdb.Breakpoint):
    """The runtime announces no load. But after an image's code it maps more of the image, before running any."""

    def __init__(self, integration: Integration) -> None:
        super().__init__("-qualified mmap", internal=True)
        self.integration = integration

    def stop(self) -> bool:
        self.integration.refresh_if_changed(b" r-xp ")
        return False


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
