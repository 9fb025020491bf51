"""The action's script, run as action.yml runs it, and the examples."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.forge.fake import NUMBER, REPOSITORY, TOKEN, Answer
from tests.forge.repository import EDITED, LIT, Repository
from tests.support import ROOT, module, needs

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
EXAMPLES = ROOT / "docs" / "examples"
WORKFLOWS = sorted((EXAMPLES / "github").glob("*.yml"))
needs_shell = needs("bash", "git")


def shell(script, cwd, variables):
    done = subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
        cwd=cwd,
        env={**os.environ, **variables, "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


class Job:
    """A pull request that changes two shaders, while a third changes on the main branch."""

    def __init__(self, folder, server, event):
        self.folder, self.server, self.event = folder, server, event
        self.origin = origin = Repository(folder / "origin")
        self.start = origin.commit({"my shaders/a.spv": LIT, "other/b.spv": LIT, "main.spv": LIT})
        self.base = origin.commit({"main.spv": EDITED})
        origin.git("switch", "--create", "topic", self.start)
        self.push({"my shaders/a.spv": EDITED, "other/b.spv": EDITED})
        self.checkout = Repository(folder / "checkout")
        self.checkout.git("remote", "add", "origin", origin.path.as_uri())

    def push(self, files):
        self.head = self.server.head = self.origin.commit(files)

    def check_out(self):
        self.checkout.git("fetch", "--depth=1", "origin", self.head)
        self.checkout.git("checkout", self.head)

    def run(self, event=None, **inputs):
        given = {name: entry["default"] for name, entry in ACTION["inputs"].items()}
        given |= {"token": TOKEN} | {name.replace("_", "-"): inputs[name] for name in inputs}
        contexts = {f"inputs.{name}": value for name, value in given.items()}
        contexts |= {"steps.python.outputs.python-path": sys.executable, "runner.temp": ""}
        (step,) = (step for step in ACTION["runs"]["steps"] if step.get("id") == "review")
        head = {"sha": self.head, "repo": {"full_name": REPOSITORY}}
        request = {"number": NUMBER, "base": {"sha": self.base}, "head": head}
        variables = {
            **self.server.github(),
            **self.event(**(event or {"pull_request": request})),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_SERVER_URL": self.server.url,
            "GITHUB_OUTPUT": str(self.folder / "output"),
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary"),
            "RUNNER_TEMP": str(self.folder),
        }
        for name, value in step["env"].items():
            variables[name] = re.sub(r"\$\{\{ (\S+) \}\}", lambda found: contexts[found[1]], value)
        return shell(step["run"], self.checkout.path, variables)

    @property
    def artifact(self):
        return Path((self.folder / "output").read_text().strip().removeprefix("folder="))


@pytest.fixture
def job(tmp_path, server, event):
    return Job(tmp_path, server, event)


@needs_shell
def test_a_shallow_checkout_is_compared_with_its_merge_base(job, server):
    job.check_out()
    done = job.run()
    assert done.returncode == 0, done.stderr
    (body,) = server.bodies
    assert "my shaders/a.spv" in body and "other/b.spv" in body and "main.spv" not in body
    assert f"({server.url}/{REPOSITORY}/pull/{NUMBER}/checks)" in body
    assert "Binding" in (job.artifact / "report.html").read_text(encoding="utf-8")
    assert "other/b.spv" in (job.folder / "summary").read_text(encoding="utf-8")


@needs_shell
def test_a_long_branch_is_fetched_further(job, server):
    for _ in range(70):
        job.push({})
    job.check_out()
    assert job.run(artifact="").returncode == 0
    assert "(2 files" in server.bodies[0] and not (job.folder / "output").exists()


@needs_shell
def test_inputs_and_the_checkout_are_data(job, server):
    job.push({"spvdiff.py": b"open('ran', 'w')", "click.py": b"open('ran', 'w')"})
    job.push({'"; touch ran; $(touch ran)': b"", "--help": b""})
    job.check_out()
    done = job.run(
        paths='my shaders\n\n"; touch ran; $(touch ran)\n--help\n', fail_on="code", key="k"
    )
    assert done.returncode == 1, done.stderr
    (body,) = server.bodies
    assert body.startswith("<!-- spvdiff comment: k -->") and "other/b.spv" not in body
    assert not (job.checkout.path / "ran").exists() and job.artifact.is_dir()


@needs_shell
def test_a_damaged_shader_is_reported_and_fails(job, server):
    job.push({"other/b.spv": LIT[:50]})
    job.check_out()
    assert job.run().returncode == 2
    assert "Could not be compared" in server.bodies[0]


@needs_shell
def test_a_refused_comment_fails_but_leaves_the_reports(job, server):
    job.check_out()
    server.fail("POST", Answer(403))
    assert job.run().returncode == 2 and (job.artifact / "report.html").exists()


@needs_shell
def test_one_workflow_compares_and_another_posts(job, server):
    job.check_out()
    assert job.run(comment="false", token="").returncode == 0 and server.requests == []
    assert "other/b.spv" in (job.folder / "summary").read_text(encoding="utf-8")
    assert job.run(report=str(job.artifact / "report.md")).returncode == 0
    assert "other/b.spv" in server.bodies[0]


@needs_shell
def test_trouble_says_what_to_do(job, server):
    job.check_out()
    assert "--fail-on" in job.run(fail_on="sometimes").stderr
    assert "true or false" in job.run(comment="maybe").stderr
    job.push({})
    job.checkout.git("remote", "remove", "origin")
    done = job.run()
    assert done.returncode == 2 and "fetch-depth: 0" in done.stderr
    job.base = None
    assert "on: pull_request" in job.run().stderr
    assert server.requests == []


@needs_shell
def test_a_mistyped_path_fails(job):
    job.check_out()
    done = job.run(paths="other\nmy shadres")
    assert done.returncode == 2 and "my shadres" in done.stderr


@needs("bash", "git", "git-lfs")
def test_shaders_in_lfs_are_fetched(job, server):
    job.origin.git("lfs", "install", "--local")
    job.origin.git("lfs", "track", "lfs/*")
    job.base = job.origin.commit({"lfs/a.spv": LIT, "lfs/texture.png": b"old pixels"})
    job.push({"lfs/a.spv": EDITED, "lfs/texture.png": b"new pixels"})
    job.check_out()
    assert (job.checkout.path / "lfs/a.spv").read_bytes().startswith(b"version https://git-lfs")
    done = job.run(fail_on="breaking")
    assert done.returncode == 1, done.stderr
    assert "moved from binding 1 to 2" in server.bodies[0] and "texture" not in server.bodies[0]


@needs_shell
def test_a_merge_group_is_gated_and_gets_no_comment(job, server):
    job.check_out()
    group = {"merge_group": {"base_sha": job.start, "head_sha": job.head}}
    assert [job.run(group, fail_on=level).returncode for level in ("never", "breaking")] == [0, 1]
    assert "other/b.spv" in (job.folder / "summary").read_text(encoding="utf-8")
    assert server.requests == []


@needs_shell
def test_uses_with_other_paths_keep_their_own_comments(job, server):
    server.add(server.login, "<!-- spvdiff comment: default -->\nA report with no paths line.")
    job.check_out()
    for paths in ("other", "my shaders", "main.spv", "other"):
        assert job.run(paths=paths, artifact="").returncode == 0
    first, second = server.bodies
    assert "other/b.spv" in first and "my shaders/a.spv" in second


@needs_shell
def test_an_old_job_that_is_run_again_leaves_the_newer_report(job, server):
    first = job.head
    job.push({"other/b.spv": LIT})
    job.check_out()
    job.run(artifact="")
    job.head = first
    assert "a newer push" in job.run(artifact="").stdout
    (body,) = server.bodies
    assert "other/b.spv" not in body


@needs_shell
def test_the_gitlab_job(job, server):
    script = yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text())["spvdiff"]["script"]
    variables = {
        **server.gitlab(),
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": job.start,
        "CI_COMMIT_SHA": job.head,
        "PYTHON": sys.executable,
    }
    command = 'spvdiff() { "$PYTHON" -m spvdiff "$@"; }'
    done = shell("\n".join([command, *script]), job.origin.path, variables)
    assert done.returncode == 1, done.stderr
    assert "other/b.spv" in server.bodies[0] and (job.origin.path / "report.html").exists()

    job.push({"other/b.spv": LIT})
    for commit in (job.head, variables["CI_COMMIT_SHA"]):  # the older job runs last
        shell("\n".join([command, *script]), job.origin.path, variables | {"CI_COMMIT_SHA": commit})
    (body,) = server.bodies
    assert "my shaders/a.spv" in body and "other/b.spv" not in body


def test_no_expression_is_pasted_into_a_script():
    scripts = [step["run"] for step in ACTION["runs"]["steps"] if "run" in step]
    assert scripts and not any("${{" in script for script in scripts)


@needs("actionlint")
def test_the_workflows_pass_actionlint(tmp_path):
    """As written, and with the action beside them so that its inputs are checked too."""
    (tmp_path / ".git").mkdir()
    (tmp_path / "action.yml").write_text((ROOT / "action.yml").read_text())
    folder = tmp_path / ".github" / "workflows"
    folder.mkdir(parents=True)
    for path in WORKFLOWS:
        (folder / path.name).write_text(path.read_text())
        (folder / f"local-{path.name}").write_text(
            path.read_text().replace("OWNER/spvdiff@REF", "./")
        )
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert len(WORKFLOWS) == 3 and (done.returncode, done.stdout) == (0, ""), done.stderr


@needs_shell
def test_the_gate(job):
    job.check_out()
    assert job.run(fail_on="breaking", artifact="").returncode == 1
    assert job.run(fail_on="breaking", allow="version, descriptor", artifact="").returncode == 0
    assert job.run(fail_on="differs", allow="version, descriptor", artifact="").returncode == 1


@needs("bash", "git", "spirv-as", "spirv-val")
def test_modules_are_validated_only_when_asked_for(job, server):
    valid = "; SPIR-V\n; Version: 1.3\n" + module("%sum = OpIAdd %uint %u1 %u2")
    job.base = job.origin.commit({"sum.spvasm": valid.encode()})
    job.push({"sum.spvasm": valid.replace("OpIAdd", "OpFAdd").encode()})
    job.check_out()
    gate = {"fail_on": "breaking", "artifact": ""}
    for inputs, fails in (
        ({}, False),
        ({"validate": "true"}, True),
        ({"target_env": "vulkan1.1"}, True),
        ({"target_env": "vulkan1.0"}, False),  # which never accepted SPIR-V 1.3
    ):
        assert job.run(**gate, **inputs).returncode == fails
        assert ("the module is now invalid" in server.bodies[-1]) == fails


@needs_shell
def test_proofs_are_made_only_when_asked_for(job, server):
    job.check_out()
    for inputs, has_outcomes in (({}, False), ({"prove": "true", "tolerance": "0.001"}, True)):
        assert job.run(artifact="", **inputs).returncode == 0
        assert ("2 differs" in server.bodies[-1]) == has_outcomes
    assert "prove: must be true or false" in job.run(prove="maybe").stderr
    assert "--given b=2..1: the range is empty" in job.run(given="a=1\n b=2..1\n").stderr


@needs("bash", "git", "glslang")
def test_sources_are_compiled_with_the_rules(job, server):
    source = b"#version 450\nlayout(location = 0) out float o;\nvoid main() { o = N + 1.0; }\n"
    job.push({"new.frag": source})
    job.check_out()
    assert job.run(artifact="", sources="true").returncode == 2
    assert "new.frag:3: 'N' : undeclared identifier" in server.bodies[-1]
    rules = "".join(f"*.frag glslang -V -DN={n} {{input}} -o {{output}}\n" for n in (1, 2))
    assert job.run(artifact="", compile=rules).returncode == 0
    assert "new.frag [-DN=2]" in server.bodies[-1]


@needs_shell
def test_two_built_folders_are_compared_in_place_of_the_commits(job, server):
    for side, data in (("before", LIT), ("after", EDITED)):
        (job.checkout.path / side).mkdir()
        (job.checkout.path / side / "built.spv").write_bytes(data)
    assert job.run(artifact="", old="before", new="after").returncode == 0
    assert "built.spv" in server.bodies[-1] and "b.spv" not in server.bodies[-1]
    assert "old and new: give both" in job.run(old="before").stderr


@needs_shell
def test_python_finds_its_library_in_a_container_job(tmp_path):
    python = tmp_path / "bin" / "python"
    python.parent.mkdir()
    python.write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH"\n')
    python.chmod(0o755)
    scripts = [step["run"] for step in ACTION["runs"]["steps"] if "run" in step]
    variables = {"PYTHON": str(python), "LD_LIBRARY_PATH": "/other"}
    printed = {shell(script, tmp_path, variables).stdout for script in scripts}
    assert printed == {f"{tmp_path}/bin/../lib:/other\n"}


@needs_shell
@pytest.mark.skipif(os.name != "posix", reason="needs executable scripts")
def test_a_git_in_the_checkout_is_not_run(job, server, monkeypatch):
    job.check_out()
    (job.checkout.path / "git").write_text("#!/bin/sh\n: > ran\n")
    (job.checkout.path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", ".", prepend=os.pathsep)
    assert job.run(artifact="").returncode == 0 and len(server.bodies) == 1
    assert not (job.checkout.path / "ran").exists()
