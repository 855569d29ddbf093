"""Narrow terminals, NO_COLOR and the Tab key, on a real pseudo-terminal."""

import os
import pty
import re
import shlex
import subprocess
import sys
import termios
from pathlib import Path

import pytest
from shell import SAMPLES, sh
from toy import write_toy

NARROW = 40
CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
STYLE = re.compile(r"\x1b\[[0-9;]*m")
NUMBER = re.compile(r"\d[\d.,]*(?:e[+-]\d+)?")
LONG_WORK = """
from reductions_cli.commands.display import progress_bar
from reductions_cli.commands.messages import print_log

print_log("reductions")
with progress_bar() as progress:
    progress.begin("training one classifier", 2_000_000)
    progress.advance(1_234_567)
"""


def on_terminal(command, *, columns=NARROW, typed="", **variables):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (50, columns))
    ours = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES", "NO_COLOR")}
    with subprocess.Popen(
        ["timeout", "--foreground", "120", *shlex.split(command)],
        preexec_fn=lambda: os.login_tty(terminal),
        env=ours | {"TERM": "xterm"} | variables,
    ) as running:
        os.close(terminal)
        os.write(screen, typed.encode())
        shown = subprocess.run(["cat"], stdin=screen, capture_output=True).stdout.decode()
    os.close(screen)
    assert running.returncode == 0, shown
    return shown


def python(script):
    return shlex.join([sys.executable, "-c", script])


def lines_of(shown):
    return CONTROL.sub("", shown).splitlines()


def too_long(shown):
    """One shell word, such as a path, cannot be broken and still be pasted."""
    lines = [line for line in lines_of(shown) if len(line) > NARROW]
    return [line for line in lines if not re.fullmatch(r" *(\S+|'[^']*')( \\)?", line)]


def check_report(command):
    shown = on_terminal(f"sh -c {shlex.quote(command + ' 2>/dev/null')}", NO_COLOR="1")
    assert "\x1b" not in shown and too_long(shown) == []
    assert set(NUMBER.findall(shown)) == set(NUMBER.findall(sh(command).out))
    return shown


def test_reports_on_a_model_fit_a_narrow_terminal_with_every_number_whole():
    write_toy("multiclass")
    sh("reductions train train.vw --stack ecoc --learner liblinear -o m")
    for command in ("eval m test.vw", "audit m test.vw", "inspect m"):
        check_report(f"reductions {command}")


def test_a_wide_confusion_matrix_is_cut_between_its_columns():
    test = SAMPLES / "soybean.test.vw.gz"
    sh(f"zcat {test} | cut -d' ' -f1 | sort > said")
    shown = check_report(f"reductions eval --predictions said {test}")
    blocks = shown.partition("(columns):\r\n")[2].split("\r\n\r\n")
    assert len(blocks) > 1
    assert all(len(set(map(len, block.splitlines()))) == 1 for block in blocks)


def test_an_example_is_the_same_command_in_a_narrow_terminal():
    def example(page):
        return shlex.split(
            page.split("Example:")[1].split("Common options:")[0].replace("\\\n", "")
        )

    narrow = "\n".join(lines_of(on_terminal("reductions train -h")))
    assert example(narrow) == example(sh("reductions train -h").out)


@pytest.mark.parametrize("columns", [NARROW, 64])
def test_a_progress_bar_keeps_its_count_and_obeys_no_color(columns):
    shown = on_terminal(python(LONG_WORK), columns=columns, NO_COLOR="1")
    assert "1,234,567 of 2,000,000" in shown and "…" not in shown
    assert max(map(len, lines_of(shown))) <= columns and not STYLE.search(shown)


def test_a_progress_bar_has_colour_otherwise():
    assert STYLE.search(on_terminal(python(LONG_WORK), columns=80))


@pytest.mark.slow
def test_tab_completes_commands_flags_learners_and_files_in_bash():
    Path("my data.vw").touch()
    Path("kept.model").touch()
    completed = {
        "reductions tra\t--learner libl\t--stack eco\t-o ke\tmy\t": "reductions train "
        "--learner liblinear --stack ecoc -o kept.model my data.vw",
        "reduce cos\t--rou\t2 --task wei\t": "reduce costing --rounds 2 --task weighted",
        "predict ke\t--sco\t": "predict kept.model --scores",
        "reductions rl tr\t--env my\t": "reductions rl train --env my data.vw",
    }
    # Ctrl-A goes to the start of the line, so that it is echoed rather than run.
    keys = "".join(f"{line}>> lines\x01echo \n" for line in completed)
    Path("bashrc").write_text('eval "$(reductions completion bash)"; unset HISTFILE')
    on_terminal("bash --rcfile bashrc", typed=f"{keys}exit\n", INPUTRC=os.devnull)
    assert Path("lines").read_text().splitlines() == list(completed.values())


def test_fish_completes_too():
    script = "reductions completion fish | source; complete -C 'reductions train --learner libl'"
    assert sh(f"fish --no-config -c {shlex.quote(script)}").out.split() == ["liblinear"]
