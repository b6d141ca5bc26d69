"""Starts the 3D game as its README says, and edits its sources while it runs.

The game is seen through its log, which has each change of the status line. Run it in `examples`.
"""

import os
import queue
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ASSETS = Path("keep/assets")
PREFAB = ASSETS / "slimes/giant.prefab.ron"
KNIGHT = ASSETS / "prefabs/knight.prefab.ron"
TEXTURE = ASSETS / "textures/banner.png"
NEW_PREFAB = ASSETS / "slimes/new.prefab.ron"
PATIENCE_SECONDS = 300


class Game:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            ["cargo", "run", "--ignore-rust-version"],
            env={**os.environ, "RUST_LOG": "info,keep=debug"},
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.lines: queue.Queue[str | None] = queue.Queue()
        threading.Thread(target=self.read, daemon=True).start()

    def read(self) -> None:
        assert self.process.stderr
        for line in self.process.stderr:
            print(line, end="", flush=True)
            self.lines.put(line)
        self.lines.put(None)

    def expect(self, text: str) -> None:
        print(f"edit loop: waiting for {text!r}", flush=True)
        while (line := self.lines.get(timeout=PATIENCE_SECONDS)) is not None:
            if text in line:
                return
        raise SystemExit("edit loop: the game has ended")


@contextmanager
def running() -> Iterator[Game]:
    game = Game()
    try:
        yield game
    finally:
        if game.process.poll() is None:
            os.killpg(game.process.pid, signal.SIGKILL)
        game.process.wait()


def xdotool(*arguments: str) -> None:
    subprocess.run(["xdotool", *arguments], check=True, timeout=PATIENCE_SECONDS)


def with_young(original: str, count: int, prefab: str = "slimes/green") -> None:
    """Gives the giant slime children, which the status line counts."""
    young = [f'(prefab: "{prefab}", position: (0, {n + 1}, 0))' for n in range(count)]
    children = f"children: [{', '.join(young)}], components:"
    PREFAB.write_text(original.replace("components:", children))


def assert_nothing_to_build() -> None:
    command = ["cargo", "build", "--verbose", "--ignore-rust-version"]
    log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    work = [line for line in log.splitlines() if line.split()[:1] in (["Dirty"], ["Running"])]
    if work:
        raise SystemExit(f"edit loop: Cargo had work to do: {work}")


def edit_while_it_runs(original: str) -> None:
    with running() as game:
        game.expect("Slimes 4")
        xdotool("search", "--sync", "--name", "keep", "windowfocus", "--sync")
        xdotool("key", "Return")
        game.expect("Slimes 4")
        # The state to keep is an open gate. This edit lets the knight reach its lever from his spot.
        KNIGHT.write_text(KNIGHT.read_text().replace("reach: 2.2", "reach: 5.5"))
        xdotool("keydown", "space")
        game.expect("Gates 1/2")
        xdotool("keyup", "space")

        with_young(original, 3)
        game.expect("Gates 1/2   Slimes 7")
        with_young(original, 3, "slimes/grean")
        game.expect("giant.prefab.ron:4")
        game.expect("the last good pack stays")
        with_young(original, 5)
        game.expect("Gates 1/2   Slimes 9")

        NEW_PREFAB.write_text("Prefab(root: ())")
        game.expect("the generated code is stale")


def main() -> None:
    contents = {file: file.read_bytes() for file in (PREFAB, KNIGHT, TEXTURE)}
    original = PREFAB.read_text()
    try:
        edit_while_it_runs(original)
        with_young(original, 2)
        TEXTURE.write_bytes(contents[TEXTURE] + b"\0")
        assert_nothing_to_build()
        with running() as game:
            game.expect("Gates 0/2   Slimes 6")
    finally:
        for file, content in contents.items():
            file.write_bytes(content)
        NEW_PREFAB.unlink(missing_ok=True)
    print("edit loop: all passed")


main()
