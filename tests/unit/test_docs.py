import re
import shlex

import yaml

from gpulab import cli
from helpers import PROJECT, check_json

PAGES = [PROJECT / "README.md", *PROJECT.glob("docs/**/*.md"), *PROJECT.glob("roles/*/README.md")]
OPTIONS = yaml.safe_load((PROJECT / "roles/preflight/meta/argument_specs.yml").read_text())["argument_specs"]["main"][
    "options"
]


def test_the_versions_files_in_the_manual_pass(tmp_path):
    examples = [text for page in PAGES for text in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)]
    versions_files = [text for text in examples if "stacks" in yaml.safe_load(text)]
    assert len(versions_files) >= 2
    (tmp_path / "checks").mkdir()
    (tmp_path / "checks/course.py").touch()
    assert [text for text in versions_files if check_json(tmp_path, text)[0]] == []


def test_the_commands_in_the_manual_are_taken_as_they_stand():
    blocks = [text for page in PAGES for text in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)]
    lines = [shlex.split(part, comments=True) for block in blocks for part in re.split(r"\n|\| ", block)]
    commands = [words[1 : [*words, ">"].index(">")] for words in lines if words[:1] == ["gpulab"]]
    playbooks = [
        word for words in lines if words[:1] == ["ansible-playbook"] for word in words if word.endswith(".yml")
    ]
    assert commands
    assert playbooks
    for name, *arguments in commands:
        cli.main.commands[name].make_context(name, arguments)
    assert [name for name in playbooks if not (PROJECT / name).exists()] == []


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        yield (page.parent / (target or page.name)).resolve(), anchor


def test_links_and_their_anchors_lead_somewhere():
    found = [(page.name, *link) for page in [*PAGES, PROJECT / "CHANGELOG.md"] for link in links(page)]
    assert [(page, target) for page, target, _ in found if not target.exists()] == []
    assert [
        (page, target.name, anchor) for page, target, anchor in found if anchor and anchor not in anchors(target)
    ] == []


def test_the_readme_leads_to_every_page():
    assert set(PROJECT.resolve().glob("docs/**/*.md")) - {target for target, _ in links(PAGES[0])} == set()


def test_the_pages_that_the_code_names_exist():
    files = [*PROJECT.glob("src/**/*.py"), *PROJECT.glob("src/**/*.yml"), *PROJECT.glob("scripts/*")]
    texts = [path.read_text() for path in files if path.is_file()]
    named = {name for text in texts for name in re.findall(r"(?<![\w/])docs/[a-z/-]+\.md", text)}
    assert named
    assert [name for name in named if not (PROJECT / name).exists()] == []


def test_the_argument_specs_give_the_real_defaults_and_the_manual_names_no_other_variable():
    defaults = yaml.safe_load((PROJECT / "roles/preflight/defaults/main.yml").read_text())
    assert defaults == {name: OPTIONS[name].get("default") for name in defaults}
    manual = "".join(page.read_text() for page in PAGES if page.name != "reference.md")
    known = (PROJECT / "docs/reference.md").read_text() + "gpulab_plan gpulab_benchmark"  # The roles export these two.
    assert [name for name in re.findall(r"\bgpulab_[a-z_]+", manual) if name not in known] == []
