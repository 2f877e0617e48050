"""Running a script on a page in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--no-first-run", "--disable-quic"),
)


def evaluate(page, script, folder, widths=(1200, 360)):
    """By width, what the function body `script` returns once `page` has loaded.

    The page sits in a frame, because Chromium's own window cannot be as narrow as a phone.
    """
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    probe = f"""<script>onload = () => {{
        let result;
        try {{ result = (() => {{ {script} }})(); }} catch (error) {{ result = String(error); }}
        const output = parent.document.querySelector("output");
        output.append(JSON.stringify([innerWidth, result]) + "\\n");
    }}</script>"""
    framed = html.escape(page.read_text(encoding="utf-8") + probe)
    frames = (
        f'<iframe width="{width}" height="800" srcdoc="{framed}"></iframe>' for width in widths
    )
    outer = folder / "frames.html"
    outer.write_text(f"<meta charset=utf-8><output></output>{''.join(frames)}", encoding="utf-8")
    command = [program, *_FLAGS, f"--user-data-dir={folder / 'profile'}", "--dump-dom"]
    command += ["--no-sandbox"] * (os.geteuid() == 0)
    run = subprocess.run([*command, outer.as_uri()], capture_output=True, check=True, timeout=180)
    output = re.search("<output>(.*?)</output>", run.stdout.decode(), re.DOTALL)[1]
    found = dict(json.loads(line) for line in html.unescape(output).splitlines())
    assert found.keys() == set(widths)
    return found
